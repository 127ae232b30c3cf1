"""The `scenefusion` recipe follows "Multi-classifier information fusion for human activity recognition in healthcare
facilities".

A graph attention network reads a picture's scene graph, and Swin and ConvNeXt read its pixels. Their answers are
fused by Dempster-Shafer support, or by a weighted vote where they conflict.

The default departs from the paper. The backbones are tiny and frozen, also read a close crop, and have logistic
regressions for heads. Graphs are capped, their edges run both ways, and their network learns by AdamW on balanced
batches. Templates come from held-out predictions, and a small class's is filled up. The conflict threshold and the
power of the vote's weights are fitted, and the fused outputs are sharpened.

`as_written` has none of these departures. Its relations, too, come from rules and not from MOTIFS, and its word vectors
are MiniLM's. docs/methods/scenefusion.md lists what it does where the paper is silent.
"""
