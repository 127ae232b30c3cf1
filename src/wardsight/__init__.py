"""wardsight finds per-person events, such as coughs, sneezes and falls, in video from ordinary cameras."""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

# Both libraries report usage when imported unless told otherwise. Child processes inherit these.
os.environ["OPENVINO_TELEMETRY_OPTOUT"] = "1"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"

from wardsight.core.errors import InputError, WardsightError
from wardsight.core.extras import require_extra

if TYPE_CHECKING:
    from wardsight.api.advise import advise
    from wardsight.api.classify import Classification, classify
    from wardsight.api.compare import compare
    from wardsight.api.evaluate import evaluate
    from wardsight.api.flu import flu_support
    from wardsight.api.label import label
    from wardsight.api.models import models
    from wardsight.api.serve import check_site, serve
    from wardsight.api.train import train
    from wardsight.api.watch import watch, watch_records
    from wardsight.core.records import Event, Gap, Summary, Visit
    from wardsight.evaluation.comparison import Contender
    from wardsight.evaluation.evaluation import Evaluation
    from wardsight.evaluation.protocols import Protocol
    from wardsight.evaluation.risk import Costs
    from wardsight.room.advice import Advice
    from wardsight.symptoms.flu import FluSupport, three_node_flu

# Each public name is imported from its module on first use, which keeps `wardsight --help` quick.
_NAMES_BY_MODULE = {
    "api.advise": ("advise",),
    "api.classify": ("Classification", "classify"),
    "api.compare": ("compare",),
    "api.evaluate": ("evaluate",),
    "api.flu": ("flu_support",),
    "api.label": ("label",),
    "api.models": ("models",),
    "api.serve": ("check_site", "serve"),
    "api.train": ("train",),
    "api.watch": ("watch", "watch_records"),
    "evaluation.comparison": ("Contender",),
    "evaluation.evaluation": ("Evaluation",),
    "evaluation.protocols": ("Protocol",),
    "evaluation.risk": ("Costs",),
    "room.advice": ("Advice",),
    "symptoms.flu": ("FluSupport", "three_node_flu"),
    "core.records": ("Event", "Gap", "Summary", "Visit"),
}
_EXTRA_BY_NAME = {
    **dict.fromkeys(("Costs", "Evaluation", "Protocol", "evaluate"), "evaluate"),
    **dict.fromkeys(("Contender", "compare", "train"), "train"),
}

__all__ = [
    "Advice", "Classification", "Contender", "Costs", "Evaluation", "Event", "FluSupport", "Gap", "InputError",
    "Protocol", "Summary", "Visit", "WardsightError", "advise", "check_site", "classify", "compare", "evaluate",
    "flu_support", "label", "models", "serve", "three_node_flu", "train", "watch", "watch_records",
]  # fmt: skip


def __getattr__(name: str) -> Any:
    if name in _EXTRA_BY_NAME:
        require_extra(_EXTRA_BY_NAME[name], f"wardsight.{name}")
    for module, names in _NAMES_BY_MODULE.items():
        if name in names:
            return getattr(import_module(f"wardsight.{module}"), name)
    raise AttributeError(f"module 'wardsight' has no attribute {name!r}")
