"""Flu support estimates one person's chance of flu from what was observed. It is a screening aid, not a diagnosis.

    condition -> coughing -> bouts an hour -> the camera's count, the microphone's count
              -> sneezing -> bouts an hour -> the camera's count
              -> fever    -> the wearable's reading

Each count is Poisson, given the person's rate, the instrument's errors and the time observed. The model's rate of
false events is a node too, since little footage lies behind its measurement.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import gammaincinv, gammaln, logsumexp, xlogy

from wardsight.actions.training_record import FalseEvents, HeldOut
from wardsight.core.arrays import Floats
from wardsight.core.bayes import BayesianNetwork, Likelihood, Node
from wardsight.core.errors import InputError
from wardsight.core.labels import SYMPTOMS
from wardsight.symptoms.flu_tables import Bouts, Symptom, Tables

CAUTION = "This is a screening aid, not a diagnosis. Only a clinician or a test can tell whether someone has flu."
CONDITIONS = ("flu", "other illness", "well")
ANSWERS = ("yes", "no")
MOST_EVENTS = 10_000

# The posterior of the model's rate of false events is reduced to five quantiles, each with a share of its mass.
_QUANTILES = np.array([0.01, 0.15, 0.5, 0.85, 0.99])
_QUANTILE_SHARES = np.array([0.04, 0.26, 0.4, 0.26, 0.04])
_PRIOR_EVENTS = 0.5
"""The prior of that rate weighs as much as this many events, as Jeffreys' does."""


@dataclass(frozen=True)
class Evidence:
    """Evidence is what was observed of one person.

    coughs, sneezes: the bouts that the camera counted.
    seconds: the time for which the camera could read the person.
    microphone_coughs: the bouts of coughing that a microphone counted.
    microphone_seconds: the time for which it listened.
    fever: a wearable's or a thermometer's verdict.
    temperature: its reading in degrees Celsius, in place of `fever`.
    listened: the part of `seconds` in which the camera listened too, and so erred otherwise than by sight alone.
    """

    coughs: int = 0
    sneezes: int = 0
    seconds: float = 0.0
    microphone_coughs: int = 0
    microphone_seconds: float = 0.0
    fever: bool | None = None
    temperature: float | None = None
    listened: float = 0.0

    def __post_init__(self) -> None:
        for name, time in (("coughs", "seconds"), ("sneezes", "seconds"), ("microphone_coughs", "microphone_seconds")):
            count, seconds = getattr(self, name), getattr(self, time)
            if not 0 <= count <= MOST_EVENTS or count % 1:
                raise InputError(f"{name}: give a whole number from 0 to {MOST_EVENTS:,}")
            if not 0 <= seconds < math.inf or (count and not seconds):
                raise InputError(f"{time}: give the time in which the {name.replace('_', ' ')} were counted")
        if not 0 <= self.listened <= self.seconds:
            raise InputError("listened: give the part of the seconds in which the camera's sound was used")
        if self.fever not in (None, True, False):
            raise InputError("fever: give True or False; a reading goes in temperature")
        if self.temperature is not None and self.fever is not None:
            raise InputError("temperature: give it or fever, not both")
        if self.temperature is not None and not 25 <= self.temperature <= 45:
            raise InputError("temperature: give degrees Celsius, from 25 to 45")


@dataclass(frozen=True)
class FluSupport:
    """Flu support is one person's estimated chance of flu.

    network: `bayesian` or `three-node`.
    probability: the probability of flu.
    prior: the same before any evidence. The three-node network has none.
    respiratory: the probability of flu or another respiratory illness. The three-node network has none.
    caution: to show with it. It also says which of the model's error rates were assumed, and not measured.
    """

    network: str
    probability: float
    prior: float | None = None
    respiratory: float | None = None
    caution: str = CAUTION


class FluNetwork:
    """A FluNetwork weighs counts by the time observed and by each instrument's errors.

    measured: the error rates of the model behind the camera's counts.
    """

    def __init__(self, tables: Tables, measured: HeldOut) -> None:
        self._tables = tables
        prevalence = tables.prevalence
        # Each of these lists has an item for coughs, and then one for sneezes.
        self._recall = [_recall_of(name, measured) for name in SYMPTOMS]
        self._known = [name in measured.otherwise for name in SYMPTOMS]
        self._false = [_false_rates(measured.otherwise.get(name), tables.camera.false_per_hour) for name in SYMPTOMS]
        self._caution = _caution_for(measured, tables.camera.false_per_hour)
        self._rates = [
            np.array(each.present + each.absent) for each in (tables.coughs_per_hour, tables.sneezes_per_hour)
        ]
        shares = np.array([prevalence.flu, prevalence.other, 1 - prevalence.flu - prevalence.other])
        self.network = BayesianNetwork([
            Node("condition", CONDITIONS, shares),
            _symptom_node("coughing", tables.coughing),
            _symptom_node("sneezing", tables.sneezing),
            _symptom_node("fever", tables.fever),
            _rate_node("cough rate", "coughing", tables.coughs_per_hour),
            _rate_node("sneeze rate", "sneezing", tables.sneezes_per_hour),
            *(Node(f"false {name}", _numbered_states(len(_QUANTILES)), _QUANTILE_SHARES) for name in SYMPTOMS),
        ])  # fmt: skip

    def support(self, evidence: Evidence) -> FluSupport:
        """Return the chance of flu, given the evidence."""
        flu, other, _ = self.network.query("condition", observed=self.likelihoods(evidence)).values()
        return FluSupport("bayesian", flu, self._tables.prevalence.flu, flu + other, self._caution)

    def likelihoods(self, evidence: Evidence) -> list[Likelihood]:
        """Return the likelihood of the counts and, if there is one, that of the wearable's reading."""
        for name, count, known in zip(SYMPTOMS, (evidence.coughs, evidence.sneezes), self._known, strict=True):
            if count and not (known or evidence.listened):
                raise InputError(f"the model has no measured class named {name}, so its counts cannot be weighed")
        found = [self._likelihood_of_counts(evidence)]
        wearable = self._tables.wearable
        fever = evidence.fever if evidence.temperature is None else evidence.temperature >= wearable.fever_from
        if fever is not None:
            positive = np.array([wearable.sensitivity, 1 - wearable.specificity])
            found.append((("fever",), positive if fever else 1 - positive))
        return found

    def _likelihood_of_counts(self, evidence: Evidence) -> Likelihood:
        microphone = self._tables.microphone
        camera_hours = evidence.seconds / 3600
        microphone_hours = evidence.microphone_seconds / 3600
        # The camera's errors are those of sight alone and those with sound, each for its share of the time.
        camera, listened = self._tables.camera, evidence.listened / (evidence.seconds or 1)
        recalls = [(1 - listened) * recall + listened * camera.recall_with_sound for recall in self._recall]
        cough_recall, sneeze_recall = recalls
        false_coughs, false_sneezes = (
            (1 - listened) * rates + listened * camera.false_per_hour_with_sound / len(SYMPTOMS)
            for rates in self._false
        )
        coughs_confused, sneezes_confused = ((1 - recall) * camera.confused * all(self._known) for recall in recalls)

        # The expected counts broadcast over the axes (cough rate, sneeze rate, rate of false events).
        cough_rate = self._rates[0][:, None, None]
        sneeze_rate = self._rates[1][:, None]
        seen_coughs = (cough_rate * cough_recall + sneeze_rate * sneezes_confused + false_coughs) * camera_hours
        seen_sneezes = (sneeze_rate * sneeze_recall + cough_rate * coughs_confused + false_sneezes) * camera_hours
        heard_coughs = (cough_rate * microphone.recall + microphone.false_per_hour) * microphone_hours

        # The shorter observation is taken to lie within the longer, so a cough both seen and heard counts once.
        # How many were is unknown, so the likelihood is summed over every possible number.
        seen_and_heard = cough_rate * cough_recall * microphone.recall * min(camera_hours, microphone_hours)
        overlap = np.arange(min(evidence.coughs, evidence.microphone_coughs) + 1.0)[:, None, None, None]
        log_coughs = logsumexp(
            _log_poisson(overlap, seen_and_heard)
            + _log_poisson(evidence.coughs - overlap, seen_coughs - seen_and_heard)
            + _log_poisson(evidence.microphone_coughs - overlap, heard_coughs - seen_and_heard),
            axis=0,
        )
        logs = log_coughs[..., None] + _log_poisson(evidence.sneezes, seen_sneezes)[..., None, :]
        return ("cough rate", "sneeze rate", "false cough", "false sneeze"), np.exp(logs - logs.max())


def three_node_flu(cough: float, sneeze: float, risk: float = 0.0) -> float:
    """Return the probability of flu by the Res-TCN paper's network.

    It has no prevalence and no notion of time, so one sure cough means an even chance of flu.

    cough, sneeze: the probability of each symptom.
    risk: the paper's penalty. The result is divided by 1 + risk.
    """
    if not (0 <= cough <= 1 and 0 <= sneeze <= 1 and risk >= 0):
        raise InputError("cough and sneeze are probabilities from 0 to 1, and risk is 0 or more")
    both = np.array([[1, 0.5], [0.5, 0]])
    symptoms = [Node(name, ANSWERS, np.array([p, 1 - p])) for name, p in zip(SYMPTOMS, (cough, sneeze), strict=True)]
    network = BayesianNetwork([*symptoms, Node("flu", ANSWERS, np.stack([both, 1 - both], -1), SYMPTOMS)])
    return network.query("flu")["yes"] / (1 + risk)


@dataclass(frozen=True)
class ThreeNode:
    """ThreeNode applies `three_node_flu` to a camera's counts.

    As in the paper, a symptom that was seen is as probable as the model's recall for it.

    measured: the error rates of the model behind the counts.
    risk: the penalty, or None to derive it from those error rates.
    """

    measured: HeldOut
    risk: float | None = None

    def support(self, evidence: Evidence) -> FluSupport:
        """Return the chance of flu, given evidence from the camera alone."""
        if evidence.microphone_seconds or evidence.fever is not None or evidence.temperature is not None:
            raise InputError("the three-node network reads only the camera's coughs and sneezes")
        recall = self.measured.recall
        counts = evidence.coughs, evidence.sneezes
        cough, sneeze = (
            _recall_of(name, self.measured) * bool(count) for name, count in zip(SYMPTOMS, counts, strict=True)
        )
        # With classes of equal weight, each miss is a false match for one of the other classes.
        missed = 1 - self.measured.balanced_accuracy
        risk = missed + missed / max(len(recall) - 1, 1) if self.risk is None else self.risk
        return FluSupport("three-node", three_node_flu(cough, sneeze, risk), caution=_caution_for(self.measured))


def _symptom_node(name: str, shares: Symptom) -> Node:
    present = np.array([shares.flu, shares.other, shares.well])
    return Node(name, ANSWERS, np.column_stack([present, 1 - present]), ["condition"])


def _rate_node(name: str, symptom: str, bouts: Bouts) -> Node:
    present = np.arange(len(bouts.present) + len(bouts.absent)) < len(bouts.present)
    table = np.array([present / len(bouts.present), ~present / len(bouts.absent)])
    return Node(name, _numbered_states(len(present)), table, [symptom])


def _numbered_states(count: int) -> list[str]:
    return [str(place) for place in range(count)]


def _recall_of(name: str, measured: HeldOut) -> float:
    """Return a symptom's recall: 0 if the model lacks the class, and that of its other classes if none was held out."""
    return measured.recall.get(name, measured.balanced_accuracy if name in measured.otherwise else 0.0)


def _false_rates(measured: FalseEvents | None, expected: float) -> Floats:
    """Return the false events an hour at each of `_QUANTILES` of the posterior. A class that the model lacks has none.

    expected: the mean of the gamma prior, which is all that is known where no time was measured.
    """
    if measured is None:
        return np.zeros(len(_QUANTILES))
    events = measured.events if measured.person_hours else 0  # a count of pictures is no rate
    return gammaincinv(events + _PRIOR_EVENTS, _QUANTILES) / (measured.person_hours + _PRIOR_EVENTS / expected)


def _caution_for(measured: HeldOut, expected: float | None = None) -> str:
    """Return the caution, with what was not measured of this model. `expected` is as in `_false_rates`, if used."""
    known = {name: measured.otherwise[name] for name in SYMPTOMS if name in measured.otherwise}
    sentences = [CAUTION]
    if expected and not all(each.person_hours for each in known.values()):
        sentences.append(f"The model's false events were not measured, so about {expected:g} an hour are assumed.")
    if not known.keys() <= measured.recall.keys():
        sentences.append("A symptom's recall was not measured, so that of the model's other classes is assumed.")
    return " ".join(sentences)


def _log_poisson(count: ArrayLike, mean: Floats) -> NDArray[np.float64]:
    return xlogy(count, np.maximum(mean, 0)) - mean - gammaln(np.add(count, 1))
