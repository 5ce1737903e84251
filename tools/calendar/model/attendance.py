"""Which events really take the owner's time. Anyone can put an invitation into a calendar. Pure rules."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import date, timedelta
from zoneinfo import ZoneInfo

from tools.calendar.model.events import Response, Role
from tools.calendar.model.expansion import Occurrence
from tools.calendar.model.timing import Timed
from tools.calendar.provider import google_number
from tools.people import likeness
from tools.people.known import KnownPeople

# Of one day, this much can be held by the unanswered invitations of someone whom the owner does not know.
MOST_HELD_BY_A_STRANGER = timedelta(hours=3)
# With no response, it is the owner's own event.
_BY_KEENNESS = (None, Response.ACCEPTED, Response.TENTATIVE, Response.UNANSWERED, Response.DECLINED)


def is_unanswered(occurrence: Occurrence) -> bool:
    return occurrence.event.response == Response.UNANSWERED


def own_response(occurrence: Occurrence) -> Response | None:
    """In someone else's calendar, the response that is stored is that person's."""
    calendar = occurrence.calendar
    if calendar.info.own or calendar.role == Role.MINE:
        return occurrence.event.response
    return None


def inviter(occurrence: Occurrence, known: KnownPeople) -> str:
    """Whom a cap counts an invitation for."""
    organizer = occurrence.event.organizer
    if organizer in known:
        return organizer
    return likeness.party(organizer)


def once(found: Sequence[Occurrence]) -> list[Occurrence]:
    """What two Google accounts both hold is one: a meeting to which both are invited, or a calendar that both list.

    The owner's own copy stands, and of two such the one that they go to.
    """
    at_google = [each for each in found if google_number(each.calendar.provider)]
    if len({each.calendar.provider for each in at_google}) < 2:
        return list(found)
    standing: dict[object, str] = {}
    repeats = set()
    for each in sorted(at_google, key=_distance):
        calendar = each.calendar
        homes = [calendar.info.remote, Role.MINE] if calendar.role == Role.MINE else [calendar.info.remote]
        for home in homes:
            if standing.setdefault((home, each.event.key, each.span), calendar.provider) != calendar.provider:
                repeats.add(each.id)
    return [each for each in found if each.id not in repeats]


def _distance(occurrence: Occurrence) -> tuple[bool, bool, bool, int]:
    calendar = occurrence.calendar
    keenness = _BY_KEENNESS.index(occurrence.event.response)
    return calendar.role != Role.MINE, not calendar.role.blocks_time, not calendar.info.own, keenness


def holding_time(found: Sequence[Occurrence], known: KnownPeople, zone: ZoneInfo) -> tuple[list[Occurrence], int]:
    """The busy ones, and how many strangers' invitations are not counted since they would take too much."""
    busy = [each for each in found if each.busy]
    doubtful = {each.id for each in busy if is_unanswered(each) and each.event.organizer not in known}
    held: defaultdict[tuple[str, date], timedelta] = defaultdict(timedelta)
    for each in busy:
        if each.id in doubtful:
            start, end = each.span
            held[inviter(each, known), start.astimezone(zone).date()] += end - start
    greedy = {party for (party, _), length in held.items() if length > MOST_HELD_BY_A_STRANGER}
    counted = [each for each in busy if each.id not in doubtful or inviter(each, known) not in greedy]
    return counted, len(busy) - len(counted)


def _attended(found: Sequence[Occurrence]) -> list[Occurrence]:
    """An event that is in two calendars is there once."""
    mine = (each for each in found if each.calendar.role == Role.MINE)
    attended = (each for each in mine if each.busy and isinstance(each.timing, Timed) and not is_unanswered(each))
    return list({(each.event.key, each.span): each for each in attended if not each.event.quiet}.values())


def in_the_way_of(invitation: Occurrence, found: Sequence[Occurrence]) -> list[Occurrence]:
    """Those that the owner attends at its time."""
    if not isinstance(invitation.timing, Timed):
        return []
    start, end = invitation.span
    others = (each for each in _attended(found) if each.event.key != invitation.event.key)
    return [each for each in others if each.span[0] < end and start < each.span[1]]


def clashes(ordered: Sequence[Occurrence]) -> list[tuple[Occurrence, Occurrence]]:
    """Among those that the owner attends."""
    found = []
    longest = None
    for each in _attended(ordered):
        if longest and each.span[0] < longest.span[1]:
            found.append((longest, each))
        if longest is None or each.span[1] > longest.span[1]:
            longest = each
    return found
