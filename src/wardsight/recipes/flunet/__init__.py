"""The `flunet` recipe follows Flu-Net, a two-stream network that recognises flu-like symptoms.

A weighted motion image goes through a 2-D network, and frame differences through an inflated 3-D one. Their answers are
summed or multiplied, or a grey wolf selects among their 256 + 512 features for a multi-layer perceptron.

Departures: both are ImageNet ResNets, for want of ResNeSt50 and Kinetics weights; frames are cropped to the person;
differences are consecutive, not drawn at random; the dense layers read maps that are pooled over time only, and start
from their principal components; and by default the convolutions stay frozen.
"""
