"""People cut out of pictures by BlazePose's own mask, for pasting into other scenes."""

import cv2
import numpy as np
from scipy.special import expit

from wardsight.runtime.engine import Network
from wardsight.runtime.origins import Tflite
from wardsight.runtime.weights import BLAZEPOSE

HELD_OUT_SUBJECTS = ("S016", "S017", "S018", "S019", "S020")
"""The small detector has not learnt from these training people of BIISC, so crowds of them can tune the tracker."""
MASKS = Network(f"{BLAZEPOSE.tag}-mask-1", Tflite(BLAZEPOSE, "pose_landmark_full.tflite", (2,), 0, 255))


def outline_of(pixels, pose):
    """Return the (height, width) opacity of the person who has this pose, and the box around it."""
    crop, back = pose.region.cut(pixels, 256)
    opacity = cv2.warpAffine(expit(MASKS(crop[None])[0][0]), back, pixels.shape[1::-1])
    left, top, width, height = cv2.boundingRect((opacity > 0.5).astype(np.uint8))
    return opacity, np.array([left, top, left + width, top + height])
