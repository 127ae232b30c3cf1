"""The `classic` recipe has no neural network. It follows Sharif et al., "A framework of human detection and action
recognition based on uniform segmentation and combination of Euclidean distance and joint entropy-based features
selection".

Moving regions are segmented, and sorted into people and other things. HOG, GLCM and LBP describe each person; 500
features become 356 components, and a support vector machine names the action.

Departures: the optical flow is DIS and not Horn and Schunck's; equalisation is limited in contrast; a region grows
over the still parts of its body; distances are taken between classes; and each feature, with the region's speeds,
gives its mean and deviation over a second.
"""
