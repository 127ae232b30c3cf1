"""The symptom verifier is a second stage, which rejects everyday movement that a model took for a cough or sneeze.

A model that learnt from staged clips has seen little talking, laughing, signing or eating, and takes some of it for
coughs. The verifier is a small skeleton network that has learnt that one difference, from everyday video and in rounds
of hard negative mining. It reads no picture, so it cannot learn a room. `scripts/train_symptoms.py` trains it.
"""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file
from scipy.special import expit, logit

from wardsight.actions.bouts import Bout
from wardsight.actions.decisions import Classes
from wardsight.actions.networks.skeleton_ensemble import ensemble_of, tick_scores
from wardsight.actions.networks.tcn_settings import TcnSettings
from wardsight.actions.networks.trained import TrainedNetwork
from wardsight.core.arrays import Floats, Tensors, strip_prefix
from wardsight.core.labels import OTHER, SYMPTOMS
from wardsight.core.window import Window

WEIGHTS_FILE = Path(__file__).parents[1] / "builtin" / "symptoms.safetensors"
CLASSES = Classes([OTHER, SYMPTOMS[0]])
"""The verifier has two classes. Its `cough` stands for a sneeze too."""
ARCHITECTURE = TcnSettings(width=64, dilations=(1, 2, 4, 8, 10))
NEGLIGIBLE = 0.01
"""A bout that is less likely than this to be a cough or sneeze is not verified."""
SUREST = 0.995
"""The model counts as no surer than this, so that the verifier always has a say."""


@dataclass(frozen=True)
class SymptomVerifier:
    """This gives the probability that a cough or sneeze which a model has seen is no everyday movement.

    calibration: the (3,) weights of a logistic regression on `regression_inputs`. Its bias is set by false alarms an
        hour, so that the usual threshold holds.
    """

    skeleton: TrainedNetwork
    calibration: Floats

    def verified(self, probabilities: Floats, classes: Classes, bout: Bout, window: Window) -> Floats:
        """Return a bout's probabilities, with the doubted share of a cough's and a sneeze's given to `other`."""
        symptoms = probabilities * np.isin(classes.names, SYMPTOMS)
        if (seen := float(symptoms.sum())) < NEGLIGIBLE:
            return probabilities
        evidence = evidence_in(bout, tick_scores(window, self.skeleton), window.start)
        # It only takes away: it has not learnt to tell a cough from the model's other actions.
        doubted = symptoms * max(1 - expit(regression_inputs(seen, evidence) @ self.calibration) / seen, 0)
        return probabilities - doubted + classes.nothing * doubted.sum()

    @staticmethod
    def stored(tensors: Tensors) -> SymptomVerifier:
        """Rebuild a verifier from the tensors of its file."""
        skeleton = ensemble_of(CLASSES, ARCHITECTURE, strip_prefix(tensors, "skeleton"))
        return SymptomVerifier(skeleton, tensors["calibration"])


def evidence_in(bout: Bout, scores: Floats, start: int) -> float:
    """Return the verifier's log odds over a bout. scores: its (ticks, 2) log probabilities from the tick `start`."""
    during = scores[bout.start - start : bout.stop - start]
    return float(np.average(during[:, 1] - during[:, 0], weights=bout.activity**2))


def regression_inputs(probability: float, evidence: float) -> Floats:
    """Return the model's log odds of a cough or sneeze, the verifier's evidence, and 1 for the bias."""
    return np.array([logit(min(probability, SUREST)), evidence, 1])


@cache
def shipped_verifier() -> SymptomVerifier:
    """Return the verifier that comes with the package."""
    return SymptomVerifier.stored(load_file(WEIGHTS_FILE))
