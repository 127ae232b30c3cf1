"""The report of a `watch` run is one HTML file, with no script, no outside asset and no camera picture."""

import math
from collections import Counter, defaultdict, deque
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from wardsight.core.frame import FPS
from wardsight.core.labels import FALL, SYMPTOMS
from wardsight.core.records import Event, Gap, Record, Summary, Visit
from wardsight.reports.html import write_page
from wardsight.reports.rates_section import RatesSection
from wardsight.reports.screening import RunScreening
from wardsight.reports.stick_figures import animation

MAX_EVENTS, MAX_SPANS = 1000, 5000
"""The page draws only so many of a run's latest events, and of its visits and gaps. Its counts cover everything."""
MAX_SOURCES = 200
"""Of more sources, it draws so many: first those with a fault or a warning, then those with events that are drawn."""

# White text on each of these has a contrast of 4.5:1 or more.
_COLOURS = ("#2f6fde", "#0b7d73", "#7a55d3", "#507a15", "#10759a", "#b2489b", "#77694f", "#53627a")
_FIXED_COLOURS = {FALL: "#d6293e", SYMPTOMS[0]: "#bb5200", SYMPTOMS[1]: "#8a6d00"}


@dataclass(frozen=True)
class _Card:
    """A card shows one event, with the SVG paths of its animated stick figure."""

    number: int
    event: Event
    paths: list[str]


@dataclass
class _Lane:
    """A lane is one person's row of the timeline."""

    visits: list[Visit] = field(default_factory=list)
    cards: list[_Card] = field(default_factory=list)


class WatchReport:
    """A WatchReport collects a run's records, in bounded memory, and renders them at the end.

    classes: the model's classes, with `other` first.
    personal: False for a model that judges the picture as a whole.
    labels: the classes that can be events.
    """

    def __init__(self, classes: Sequence[str], screening: RunScreening, personal: bool = True) -> None:
        self.labels = classes[1:]
        self._screening = screening
        self._personal = personal
        plain = [name for name in self.labels if name not in _FIXED_COLOURS]
        self._colours = {name: colour for name, colour in _FIXED_COLOURS.items() if name in classes}
        self._colours |= {name: _COLOURS[index % len(_COLOURS)] for index, name in enumerate(plain)}
        self._cards: deque[_Card] = deque(maxlen=MAX_EVENTS)
        self._spans: deque[Visit | Gap] = deque(maxlen=MAX_SPANS)
        self._counts = Counter[str]()  # of events, by label
        self._unwatched = defaultdict[str, float](float)  # seconds, by source
        self.summaries: list[Summary] = []

    def add(self, record: Record) -> None:
        """Take the run's next record."""
        if isinstance(record, Event | Visit):
            self._screening.add(record)
        if isinstance(record, Event):
            self._counts[record.label] += 1
            paths = [] if record.skeleton is None else animation(record.skeleton)
            self._cards.append(_Card(self._counts.total(), replace(record, skeleton=None, context=None), paths))
        elif isinstance(record, Summary):
            self.summaries.append(record)
        else:
            self._spans.append(record)
            if isinstance(record, Gap):
                self._unwatched[record.source] += record.end - record.start

    @property
    def empty(self) -> bool:
        """The report is empty while no picture or sound has been read."""
        return not (self._cards or self._spans or not all(summary.empty for summary in self.summaries))

    def write(self, folder: Path, rates: RatesSection | None = None) -> None:
        """Write `report.html` to the folder."""
        rates = rates or RatesSection()
        lanes: defaultdict[str, defaultdict[int | None, _Lane]] = defaultdict(lambda: defaultdict(_Lane))
        gaps, cards = defaultdict(list), defaultdict(list)
        for span in self._spans:
            if isinstance(span, Gap):
                gaps[span.source].append(span)
            else:
                lanes[span.source][span.person].visits.append(span)
        for card in sorted(self._cards, key=lambda card: card.event.start):
            lanes[card.event.source][card.event.person].cards.append(card)
            cards[card.event.source].append(card)
        for source, own in lanes.items():  # by number, and last the events without a person
            lanes[source] = defaultdict(_Lane, sorted(own.items(), key=lambda item: item[0] or math.inf))

        def priority(summary: Summary) -> tuple[bool, bool, bool, str]:
            warned = summary.warnings or summary.source in rates.doubts
            return not summary.error, not warned, summary.source not in cards, summary.source

        drawn = sorted(self.summaries, key=priority)[:MAX_SOURCES]
        write_page(
            folder,
            "watch.html",
            summaries=self.summaries,
            drawn=sorted(drawn, key=lambda summary: summary.source),
            rates=rates,
            ticks_a_second=FPS,
            lanes=lanes,
            gaps=gaps,
            cards=cards,
            counts=self._counts - rates.repeated,
            colours=self._colours,
            unwatched=self._unwatched,
            partial=len(self._cards) < self._counts.total() or len(self._spans) == MAX_SPANS,
            personal=self._personal,
            screened=self._screening.people(),
        )
