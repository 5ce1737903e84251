"""The order of open items, and which of them a short view names. Pure rules."""

from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta

from tools.core.open_items.item import ItemKind, OpenItem, Standing

SOON = timedelta(hours=48)
# What has been overdue for longer is no longer saved by hurry, and takes its place by age.
JUST_MISSED = timedelta(hours=24)

# Up to this many items from one unknown domain are taken for different people's.
MOST_APART = 3


# The owner believes that these are done.
_PRESSING = (ItemKind.UNDELIVERED, ItemKind.UNKNOWN_OUTCOME)

# The items of one line, in their order.
Group = list[OpenItem]


def ranked(items: Iterable[OpenItem], now: datetime) -> list[OpenItem]:
    """By the harm if it is missed: due soon, a known and verified person, one who is used to quick answers, age."""

    def place(item: OpenItem) -> tuple[bool, Standing, bool, datetime, str]:
        if item.kind in _PRESSING:
            return False, item.standing, False, min(item.since, now - JUST_MISSED), item.id
        if item.due and now - JUST_MISSED <= item.due <= now + SOON and item.standing != Standing.DOUBTED:
            return False, item.standing, False, item.due, item.id
        return True, item.standing, not item.is_answered_soon, item.since, item.id

    return sorted(items, key=place)


def grouped(items: Iterable[OpenItem], now: datetime) -> list[Group]:
    """One sender's or one thread's items are one line, so no flood displaces anything.

    Nobody takes the line of a person of better standing by writing into their thread.
    """
    groups: list[Group] = []
    by_name: dict[tuple[str, Standing], Group] = {}
    ordered = ranked(items, now)
    from_party = Counter(item.party for item in ordered)
    for item in ordered:
        names = [(name, item.standing) for name in sorted(item.groups)]
        if item.party and from_party[item.party] > MOST_APART:
            names.append((item.party, item.standing))
        group = next((by_name[name] for name in names if name in by_name), None)
        if group is None:
            group = []
            groups.append(group)
        group.append(item)
        for name in names:
            by_name.setdefault(name, group)
    return groups


def named_first(groups: Sequence[Group], most: int) -> list[Group]:
    """All of them, with the `most` that a short view names in front, and each part in its order.

    Strangers get at most half of the lines while others wait, and no kind is crowded out by another.
    """
    numbers = range(len(groups))
    familiar = [number for number in numbers if groups[number][0].standing < Standing.STRANGER]
    strangers = [number for number in numbers if groups[number][0].standing >= Standing.STRANGER]
    first_of_kind: dict[ItemKind, int] = {}
    for number in familiar:
        first_of_kind.setdefault(groups[number][0].kind, number)

    preferred = [*first_of_kind.values(), *sorted([*familiar, *strangers[: most // 2]]), *strangers]
    chosen = set(list(dict.fromkeys(preferred))[:most])
    return [groups[number] for number in sorted(numbers, key=lambda number: number not in chosen)]
