"""A clip's proposals are the events that `watch` finds in it. Its people are kept too, for the page to draw."""

import json
import threading
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import xxhash

from wardsight.actions.model import Model
from wardsight.actions.thresholds import Thresholds
from wardsight.core import joints
from wardsight.core.errors import InputError
from wardsight.core.frame import FPS
from wardsight.core.records import Event, Summary
from wardsight.labelling.background import Job
from wardsight.pipeline.observations import Opened, Seen
from wardsight.pipeline.stream import PipelineSettings, observe_recording
from wardsight.reports.stick_figures import figure
from wardsight.runtime import array_cache
from wardsight.sources.source import Source
from wardsight.training.datasets.inspection import content_digest
from wardsight.training.datasets.samples import Box, Span

HEAD_RADIUS = 0.1
"""A stick figure's head has this radius, in metres."""


@dataclass(frozen=True)
class Proposal:
    """A proposal is an event that the model found. It has a `box` only if it has a person."""

    label: str
    span: Span
    box: Box | None
    confidence: float
    evidence: str


@dataclass
class Findings:
    """These are one clip's proposals so far, and the warnings of its `Summary`, such as time that was not watched."""

    proposals: list[Proposal] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Proposer:
    """A proposer watches clips with one model. What it finds stays in the feature cache, for the next session.

    model_digest: names the model's weights.
    """

    model: Model
    model_digest: str
    thresholds: Thresholds

    def job(self, source: Source, findings: Findings, people_file: Path) -> Job:
        """Fill in a clip's findings as they come, and then write its people as JSON.

        That has the picture's `size`, the clip's `seconds`, and by tick the `people` as `_drawn` gives them.
        """
        options = f"{self.model_digest} {self.model.finder.cache_key} {self.thresholds}"
        key = f"{content_digest(Path(source.location))}-proposals-{xxhash.xxh3_64_hexdigest(options.encode())}"
        if (arrays := array_cache.recall(key)) is None:
            people: dict[str, Any] = {"size": None, "people": {}}
            yield from self._watch(source, findings, people)
            parts = {"findings": asdict(findings), "people": people}
            arrays = {name: np.frombuffer(json.dumps(part).encode(), np.uint8) for name, part in parts.items()}
            array_cache.keep(key, arrays)
        kept = json.loads(arrays["findings"].tobytes())
        findings.proposals, findings.warnings = [Proposal(**each) for each in kept["proposals"]], kept["warnings"]
        people_file.write_bytes(arrays["people"].tobytes())

    def _watch(self, source: Source, findings: Findings, people: dict[str, Any]) -> Job:
        length: float | None = None
        stop = threading.Event()
        try:
            for observation in observe_recording(source, self.model, PipelineSettings(self.thresholds), stop):
                match observation:
                    case Opened():
                        length = observation.seconds
                    case Seen(people=seen):
                        people["size"] = people["size"] or seen.size
                        people["people"][seen.tick] = _drawn(observation) if self.model.finder.personal else []
                        yield min(seen.tick / FPS / length, 1) if length else None
                    case Event(label=label, start=start, end=end, confidence=confidence, evidence=evidence):
                        box = None if observation.person is None else observation.box
                        findings.proposals.append(Proposal(label, (start, end), box, confidence, evidence))
                    case Summary(error=error):
                        if error:
                            raise InputError(error)
                        findings.warnings, people["seconds"] = observation.warnings, observation.seconds
        finally:
            stop.set()


def _drawn(seen: Seen) -> list[tuple[int, list[int], str]]:
    """Return each person's number and box, and where there is no picture, their stick figure as an SVG path."""
    people, drawn = seen.people, []
    for number, box, pose, metre in zip(people.ids.tolist(), people.xyxy, people.poses, people.metre, strict=True):
        has_figure = seen.frame is None and metre > 0
        path = figure(pose[:, :2], pose[:, 3] >= joints.SEEN, max(round(metre * HEAD_RADIUS), 2)) if has_figure else ""
        drawn.append((number, box.round().astype(int).tolist(), path))
    return drawn
