"""The `restcn` recipe follows "Decision Support for Video-based Detection of Flu Symptoms".

17 joints go through four residual blocks, each with a head of its own. A fifth head reads all four, and teaches them
by fusion distillation.

Departures: the joints are BlazePose's, with depth, and not HRNet's; the network reads measures derived from them, on
augmented skeletons, for far fewer epochs; its heads score each tick and are pooled over a bout, not over a trimmed
clip; it also learns `other`; and two networks are averaged.
"""
