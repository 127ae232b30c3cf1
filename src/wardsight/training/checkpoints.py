"""A training's state stays in the feature cache until its command is done, so that a stopped run can go on."""

import hashlib
import json
import logging
from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import torch

from wardsight.core.arrays import Tensors, add_prefix, strip_prefix
from wardsight.runtime import array_cache
from wardsight.training.learner import Learner

log = logging.getLogger(__name__)


class Checkpoint:
    """A checkpoint saves and restores one stage of the run with this key. With an empty key, it keeps nothing."""

    def __init__(self, key: str, stage: str, learners: Sequence[Learner]) -> None:
        self._name = key and f"{key}-{hashlib.sha256(stage.encode()).hexdigest()[:12]}"
        self._learners = learners

    def save(self, done: int, finished: bool) -> None:
        """Save the state after `done` steps. A finished stage keeps only its networks, a third of the size."""
        if not self._name:
            return
        arrays: Tensors = {"done": np.array([done])}
        for index, learner in enumerate(self._learners):
            optimiser = learner.optimiser.state_dict()
            tensors = {f"network.{name}": values for name, values in learner.network.state_dict().items()} | {
                f"moments.{place}.{name}": values
                for place, moments in optimiser["state"].items()
                for name, values in moments.items()
                if not finished
            }
            rest = json.dumps([optimiser["param_groups"], learner.scheduler.state_dict(), learner.losses])
            arrays |= add_prefix(str(index), {name: values.cpu().numpy() for name, values in tensors.items()})
            arrays[f"{index}.rest"] = np.frombuffer(rest.encode(), np.uint8)
        array_cache.keep(self._name, arrays)

    def restore(self) -> int:
        """Load any saved state into the learners, and return the number of steps that are done."""
        if not self._name or not (arrays := array_cache.recall(self._name)):
            return 0
        for index, learner in enumerate(self._learners):
            own = strip_prefix(arrays, str(index))
            learner.network.load_state_dict({name: torch.tensor(v) for name, v in strip_prefix(own, "network").items()})
            moments = defaultdict[int, dict[str, torch.Tensor]](dict)
            for key, values in strip_prefix(own, "moments").items():
                place, name = key.split(".")
                moments[int(place)][name] = torch.tensor(values)
            groups, scheduler, learner.losses = json.loads(own["rest"].tobytes())
            learner.optimiser.load_state_dict({"state": moments, "param_groups": groups})
            learner.scheduler.load_state_dict(scheduler)
        done = int(arrays["done"][0])
        log.info("Going on from step %d of an earlier run", done)
        return done
