"""The `hybridhr` recipe follows Akbar et al., "HybridHR-Net: Action Recognition in Video Sequences Using Optimal Deep
Learning Fusion Assisted Framework".

EfficientNet-B0 is tuned on frames, with hyperparameters from a Bayesian search. A bee colony and an entropy ranking
each keep 600 of its 1,280 pooled features, the two are fused serially, and a cubic SVM names the action.

The default departs from the paper. Frames are cropped to the person, and also mirrored. Those outside the action teach
`other`. Only the last stage is tuned, on small crops, with balanced classes, smoothed labels, dropped channels and
clipped gradients. Each feature gives its mean and deviation over a second. The bees' step is 1.5, on some of the
coordinates, and onlookers go by relative fitness. Serial fusion is a union, not a concatenation.

`as_written` has none of these departures. docs/methods/hybridhr.md lists what it does where the paper is silent, as it
is on the search's trials and hyperparameters.
"""
