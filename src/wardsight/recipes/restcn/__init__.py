"""The `restcn` recipe follows "Decision Support for Video-based Detection of Flu Symptoms".

17 joints go through four residual blocks, each with a head of its own. A fifth head reads all four, and teaches them
by fusion distillation.

The default departs from the paper. A perceptron before the blocks reads measures derived from the joints, with depth.
The blocks have 64 filters each. The heads score each tick, are pooled over a bout, and also learn `other`. Each has two
smoothed cross-entropies, where Eq. 2 has one. Training is far shorter, by AdamW with clipped gradients, on varied and
invented skeletons. Two networks are averaged, and so are a window and its mirror image.

`as_written` has none of these departures. Its joints, too, are the tracker's and not HRNet's.
docs/methods/restcn.md lists what it does where the paper is silent.
"""
