"""The `flunet` recipe follows Flu-Net, a two-stream network that recognises flu-like symptoms.

A weighted motion image goes through a 2-D network, and frame differences through an inflated 3-D one. Their answers are
summed or multiplied, or a grey wolf selects among their 256 + 512 features for a multi-layer perceptron.

The default departs from the paper. Both networks are ImageNet's ResNet-18, and stay frozen. They read windows of
consecutive, brightened differences, cropped to the person, and also learn `other`. The motion image has 112 pixels and
weights groups of four frames. The dense layers read maps on a grid. The first stays fixed at their principal
components, with no ReLU after it, and the rest learn by AdamW with smoothed labels. The wolves seek the
least expected error, and their population is 20. A window is averaged with its mirror image.

`as_written` has none of these departures, except that its 3-D network is a wholly inflated ResNet unless the user gives
I3D's weights. docs/methods/flunet.md lists what it does where the paper is silent.
"""
