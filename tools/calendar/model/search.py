"""Looking for events by their words or the owner's response, also where no span is given."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import timedelta

from tools.calendar.model.attendance import own_response
from tools.calendar.model.expansion import Occurrence
from tools.core.caller import Caller
from tools.core.text.clean import fold

# How far a search and a plain list go when they have no end.
SEARCHED = timedelta(days=366)
LISTED = timedelta(days=7)
MOST_OF_A_SERIES = 3


@dataclass(frozen=True)
class Wanted:
    words: Sequence[str]
    response: str | None

    @property
    def is_search(self) -> bool:
        return bool(self.words or self.response)

    def among(self, found: Sequence[Occurrence], caller: Caller) -> list[Occurrence]:
        return [each for each in found if self._fits(each, caller)]

    def _fits(self, occurrence: Occurrence, caller: Caller) -> bool:
        if self.response and own_response(occurrence) != self.response:
            return False
        return all(word in _searched(occurrence, caller) for word in self.words)


def _searched(occurrence: Occurrence, caller: Caller) -> str:
    event = occurrence.event
    return fold(" ".join([event.title, event.location, *event.others]) if caller.event_details else event.title)


def first_of_each_series(found: Iterable[Occurrence]) -> list[Occurrence]:
    """A year of a weekly meeting would crowd out all else."""
    seen: Counter[str] = Counter()
    kept = []
    for each in found:
        seen[each.event_id] += 1
        if seen[each.event_id] <= MOST_OF_A_SERIES:
            kept.append(each)
    return kept
