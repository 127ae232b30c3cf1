"""The `scenefusion` recipe follows "Multi-classifier information fusion for human activity recognition in healthcare
facilities".

A graph attention network reads a picture's scene graph, and Swin and ConvNeXt read its pixels. Their answers are
fused by Dempster-Shafer support, or by a weighted vote where they conflict.

Departures: relations come from rules on boxes and poses, and not from MOTIFS; word vectors are MiniLM's; the
backbones are tiny and, but for `schedule=paper`, frozen; templates come from held-out predictions; and the conflict
threshold and the vote's weights are fitted on those.
"""
