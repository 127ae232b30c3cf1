"""Per-person events from ordinary cameras."""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

# Both libraries report usage when imported unless told otherwise. Child processes inherit these.
os.environ["OPENVINO_TELEMETRY_OPTOUT"] = "1"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"

from wardsight.errors import InputError, WardsightError

if TYPE_CHECKING:
    from wardsight.api.advise import advise
    from wardsight.api.classify import Classification, classify
    from wardsight.api.compare import compare
    from wardsight.api.evaluate import evaluate
    from wardsight.api.flu import flu_support
    from wardsight.api.models import models
    from wardsight.api.serve import serve
    from wardsight.api.train import train
    from wardsight.api.watch import watch, watch_records
    from wardsight.assess.comparison import Contender
    from wardsight.assess.evaluation import Evaluation
    from wardsight.assess.protocols import Protocol
    from wardsight.assess.risk import Costs
    from wardsight.decide.advice import Advice
    from wardsight.decide.flu import FluSupport, three_node_flu
    from wardsight.events.records import Event, Gap, Summary, Visit

# Imported on first use, which keeps `wardsight --help` quick.
_HOMES = {
    "api.advise": ("advise",),
    "api.classify": ("Classification", "classify"),
    "api.compare": ("compare",),
    "api.evaluate": ("evaluate",),
    "api.flu": ("flu_support",),
    "api.models": ("models",),
    "api.serve": ("serve",),
    "api.train": ("train",),
    "api.watch": ("watch", "watch_records"),
    "assess.comparison": ("Contender",),
    "assess.evaluation": ("Evaluation",),
    "assess.protocols": ("Protocol",),
    "assess.risk": ("Costs",),
    "decide.advice": ("Advice",),
    "decide.flu": ("FluSupport", "three_node_flu"),
    "events.records": ("Event", "Gap", "Summary", "Visit"),
}

__all__ = [
    "Advice", "Classification", "Contender", "Costs", "Evaluation", "Event", "FluSupport", "Gap", "InputError",
    "Protocol", "Summary", "Visit", "WardsightError", "advise", "classify", "compare", "evaluate", "flu_support",
    "models", "serve", "three_node_flu", "train", "watch", "watch_records",
]  # fmt: skip


def __getattr__(name: str) -> Any:
    for home, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"wardsight.{home}"), name)
    raise AttributeError(f"module 'wardsight' has no attribute {name!r}")
