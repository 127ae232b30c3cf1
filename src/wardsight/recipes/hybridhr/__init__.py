"""The `hybridhr` recipe follows Akbar et al., "HybridHR-Net: Action Recognition in Video Sequences Using Optimal Deep
Learning Fusion Assisted Framework".

EfficientNet-B0 is tuned on frames, with hyperparameters from a Bayesian search. A bee colony and an entropy ranking
each keep 600 of its 1,280 pooled features, the two are fused serially, and a cubic SVM names the action.

Departures: frames are cropped to the person; each feature gives its mean and deviation over a second; and by default
only the last stage is tuned, on small crops.
"""
