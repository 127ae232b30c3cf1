"""The `classic` recipe has no neural network. It follows Sharif et al., "A framework of human detection and action
recognition based on uniform segmentation and combination of Euclidean distance and joint entropy-based features
selection".

Moving regions are segmented, and sorted into people and other things. HOG, GLCM and LBP describe each person; 500
features become 356 components, and a support vector machine names the action.

The default departs from the paper. Equalisation is limited in contrast. The optical flow is DIS, with a memory, and not
Horn and Schunck's. EM runs on intensity, and on hue only beside it. Fusion is no product: a region grows over the still
parts of its body. A region twice as wide as tall is never a person. A crop keeps its surroundings, and HOG and LBP are
damped. Each feature, with the region's speeds, gives its mean and deviation over a second, alike for either direction
of facing. Selection keeps the largest Fisher ratios. Frames outside the action teach `other`.

`as_written` has none of these departures. Its person classifier, too, learns from the training clips.
docs/methods/classic.md lists the paper's misprints, and what it does where the paper is silent.
"""
