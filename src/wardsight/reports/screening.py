"""The flu support part of a run's report."""

from collections import OrderedDict
from dataclasses import dataclass, replace

from wardsight.core.labels import SYMPTOMS
from wardsight.core.records import Event, Visit
from wardsight.symptoms.flu import MOST_EVENTS, Evidence, FluNetwork, FluSupport, ThreeNode

MAX_PEOPLE, SHOWN = 5000, 50


@dataclass(frozen=True)
class ScreenedPerson:
    source: str
    person: int | None
    evidence: Evidence
    support: FluSupport


@dataclass
class _PersonCounts:
    coughs: int = 0
    sneezes: int = 0
    seconds: float = 0.0


class RunScreening:
    """Tallies the symptoms and the readable time of the latest `MAX_PEOPLE` people."""

    def __init__(self, network: FluNetwork | ThreeNode) -> None:
        self._network = network
        self._counts_by_person: OrderedDict[tuple[str, int | None], _PersonCounts] = OrderedDict()

    def add(self, record: Event | Visit) -> None:
        counts = self._counts_by_person.setdefault(key := (record.source, record.person), _PersonCounts())
        self._counts_by_person.move_to_end(key)
        if len(self._counts_by_person) > MAX_PEOPLE:
            self._counts_by_person.popitem(last=False)
        if isinstance(record, Visit):
            counts.seconds += record.end - record.start - sum(end - start for start, end in record.unreadable)
        elif record.label == SYMPTOMS[0]:
            counts.coughs = min(counts.coughs + 1, MOST_EVENTS)
        elif record.label == SYMPTOMS[1]:
            counts.sneezes = min(counts.sneezes + 1, MOST_EVENTS)

    def people(self) -> list[ScreenedPerson]:
        """Those who coughed or sneezed, the likeliest first. A whole picture is no person."""
        found = []
        for (source, person), counts in self._counts_by_person.items():
            if person is not None and (count := counts.coughs + counts.sneezes):
                evidence = Evidence(**vars(replace(counts, seconds=max(counts.seconds, count))))
                found.append(ScreenedPerson(source, person, evidence, self._network.support(evidence)))
        return sorted(found, key=lambda each: -each.support.probability)[:SHOWN]
