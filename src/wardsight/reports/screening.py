"""This module works out the flu support for the report of a `watch` run."""

from collections import OrderedDict
from dataclasses import dataclass

from wardsight.core.labels import SYMPTOMS
from wardsight.core.records import Event, Visit
from wardsight.symptoms.flu import MOST_EVENTS, Evidence, FluNetwork, FluSupport, ThreeNode

MAX_PEOPLE = 5000
MAX_SHOWN = 50


@dataclass(frozen=True)
class ScreenedPerson:
    """A ScreenedPerson is one row of the report's table: a person, their evidence and their chance of flu."""

    source: str
    person: int | None
    evidence: Evidence
    support: FluSupport


@dataclass
class _PersonCounts:
    coughs: int = 0
    sneezes: int = 0
    seconds: float = 0.0
    listened: float = 0.0


class RunScreening:
    """A RunScreening counts the symptoms and the readable time of the latest `MAX_PEOPLE` people."""

    def __init__(self, network: FluNetwork | ThreeNode) -> None:
        self._network = network
        self._counts_by_person: OrderedDict[tuple[str, int | None], _PersonCounts] = OrderedDict()

    def add(self, record: Event | Visit) -> None:
        """Add an event or a visit to its person's counts."""
        key = record.source, record.person
        counts = self._counts_by_person.setdefault(key, _PersonCounts())
        self._counts_by_person.move_to_end(key)
        if len(self._counts_by_person) > MAX_PEOPLE:
            self._counts_by_person.popitem(last=False)
        if isinstance(record, Visit):
            counts.seconds += record.end - record.start - sum(end - start for start, end in record.unreadable)
            counts.listened += record.listened
        elif record.label == SYMPTOMS[0]:
            counts.coughs = min(counts.coughs + 1, MOST_EVENTS)
        elif record.label == SYMPTOMS[1]:
            counts.sneezes = min(counts.sneezes + 1, MOST_EVENTS)

    def people(self) -> list[ScreenedPerson]:
        """Return those who coughed or sneezed, the likeliest first. Events without a person are left out."""
        found = []
        for (source, person), counts in self._counts_by_person.items():
            if person is not None and (count := counts.coughs + counts.sneezes):
                seconds = max(counts.seconds, count)
                evidence = Evidence(counts.coughs, counts.sneezes, seconds, listened=min(counts.listened, seconds))
                found.append(ScreenedPerson(source, person, evidence, self._network.support(evidence)))
        return sorted(found, key=lambda each: -each.support.probability)[:MAX_SHOWN]
