"""The flu support part of a run's report."""

from collections import OrderedDict
from dataclasses import dataclass, replace

from wardsight.core.labels import SYMPTOMS
from wardsight.core.records import Event, Visit
from wardsight.symptoms.flu import MOST_EVENTS, Evidence, FluNetwork, FluSupport, ThreeNode

MAX_PEOPLE, SHOWN = 5000, 50


@dataclass(frozen=True)
class Screened:
    source: str
    person: int | None
    evidence: Evidence
    support: FluSupport


@dataclass
class _Tally:
    coughs: int = 0
    sneezes: int = 0
    seconds: float = 0.0


class Screening:
    """Tallies the symptoms and the readable time of the latest `MAX_PEOPLE` people."""

    def __init__(self, network: FluNetwork | ThreeNode) -> None:
        self._network = network
        self._tallies: OrderedDict[tuple[str, int | None], _Tally] = OrderedDict()

    def add(self, record: Event | Visit) -> None:
        tally = self._tallies.setdefault(key := (record.source, record.person), _Tally())
        self._tallies.move_to_end(key)
        if len(self._tallies) > MAX_PEOPLE:
            self._tallies.popitem(last=False)
        if isinstance(record, Visit):
            tally.seconds += record.end - record.start - sum(end - start for start, end in record.unreadable)
        elif record.label == SYMPTOMS[0]:
            tally.coughs = min(tally.coughs + 1, MOST_EVENTS)
        elif record.label == SYMPTOMS[1]:
            tally.sneezes = min(tally.sneezes + 1, MOST_EVENTS)

    def people(self) -> list[Screened]:
        """Those who coughed or sneezed, the likeliest first. A whole picture is no person."""
        found = []
        for (source, person), tally in self._tallies.items():
            if person is not None and (count := tally.coughs + tally.sneezes):
                evidence = Evidence(**vars(replace(tally, seconds=max(tally.seconds, count))))
                found.append(Screened(source, person, evidence, self._network.support(evidence)))
        return sorted(found, key=lambda each: -each.support.probability)[:SHOWN]
