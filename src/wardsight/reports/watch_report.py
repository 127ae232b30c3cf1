"""The HTML report of a run: one file, with no script, no outside asset and no camera picture."""

from collections import Counter, defaultdict, deque
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from wardsight.core.labels import FALL, SYMPTOMS
from wardsight.core.records import Event, Gap, Record, Summary, Visit
from wardsight.reports.html import write_page
from wardsight.reports.screening import RunScreening
from wardsight.reports.stick_figures import animation

MAX_EVENTS, MAX_SPANS = 1000, 5000
"""The page draws the latest so many of a run. Its counts cover everything."""

_COLOURS = ("#2f6fde", "#0e8f83", "#7a55d3", "#5d8a1b", "#1487b0", "#b2489b", "#77694f", "#53627a")
_ALERTS = {FALL: "#d6293e", SYMPTOMS[0]: "#d9640a", SYMPTOMS[1]: "#b08500"}


@dataclass(frozen=True)
class _Card:
    number: int
    event: Event
    paths: list[str]


@dataclass
class _Lane:
    visits: list[Visit] = field(default_factory=list)
    cards: list[_Card] = field(default_factory=list)


class WatchReport:
    def __init__(self, classes: Sequence[str], screening: RunScreening, personal: bool = True) -> None:
        self._screening, self._personal = screening, personal
        plain = [name for name in classes[1:] if name not in _ALERTS]
        self._colours = {name: colour for name, colour in _ALERTS.items() if name in classes}
        self._colours |= {name: _COLOURS[index % len(_COLOURS)] for index, name in enumerate(plain)}
        self._cards: deque[_Card] = deque(maxlen=MAX_EVENTS)
        self._spans: deque[Visit | Gap] = deque(maxlen=MAX_SPANS)
        self._counts, self._unwatched = Counter[str](), defaultdict[str, float](float)
        self.summaries: list[Summary] = []

    def add(self, record: Record) -> None:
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
        """No picture has been read."""
        return not (self._cards or self._spans or any(summary.frames for summary in self.summaries))

    def write(self, folder: Path) -> None:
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
        write_page(
            folder,
            "watch.html",
            summaries=sorted(self.summaries, key=lambda summary: summary.source),
            lanes=lanes,
            gaps=gaps,
            cards=cards,
            counts=self._counts,
            colours=self._colours,
            unwatched=self._unwatched,
            partial=len(self._cards) < self._counts.total() or len(self._spans) == MAX_SPANS,
            personal=self._personal,
            screened=self._screening.people(),
        )
