"""How open items read on a phone. Every message is private, since it names mail that no model may have seen."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum

from pydantic import BaseModel

from tools.core.open_items import ranking
from tools.core.open_items.item import DropItems, ItemKind, OpenItem
from tools.core.open_items.ranking import Group
from tools.core.outbox.message import Action, Button, Message, Text, bold, in_rows, lines
from tools.core.text.i18n import tr
from tools.core.tool import Json
from tools.mail.api import rule_report

MOST_BUTTONS = 6
MOST_FAULTS = 4
MOST_BESIDE = 5

MOST_IN_PASSING = 2


_SIGNS = {
    ItemKind.CARD: "👆",
    ItemKind.UNKNOWN_OUTCOME: "❓",
    ItemKind.UNDELIVERED: "📭",
    ItemKind.REMINDER: "⏰",
    ItemKind.TASK: "☑️",
    ItemKind.QUESTION: "↩️",
    ItemKind.AWAITED: "⏳",
    ItemKind.PROMISE: "⏳",
    ItemKind.OWN_PROMISE: "🤝",
    ItemKind.DEADLINE: "📌",
    ItemKind.INVITATION: "📅",
    ItemKind.CLASH: "📅",
    ItemKind.HOLD: "📅",
    ItemKind.UNREADABLE: "📄",
    ItemKind.FAULT: "⚠️",
    ItemKind.NEWS: "❗",
}


class ListName(StrEnum):
    OPEN = "open"
    BRIEF = "brief"
    DIGEST = "digest"


MOST_LINES = {ListName.OPEN: 20, ListName.BRIEF: 8, ListName.DIGEST: 8}


class Screen(BaseModel, frozen=True):
    """Which list a message shows, for drawing it again."""

    name: ListName
    # How many lines are passed over.
    start: int = 0
    # All of a digest's items, or the news in a brief.
    ids: tuple[str, ...] = ()
    # What the rules did, of which a digest tells.
    ruled: rule_report.Acts | None = None


class ShowList(Action):
    action = "open.list"

    screen: Screen


class ShowItem(Action):
    action = "open.item"

    screen: Screen
    id: str


class ActOnItem(ShowItem):
    """Runs one of an item's own buttons, and then draws the list again."""

    action = "open.act"

    inner: str
    data: Json


@dataclass(frozen=True)
class Listing:
    text: Text
    buttons: list[list[Button]]
    # The items that it names, as against those that it only counts.
    named: list[str]


def listing(screen: Screen, items: Sequence[OpenItem], now: datetime, ruled: rule_report.Line | None = None) -> Listing:
    faults = [item for item in items if item.kind == ItemKind.FAULT]
    groups = _groups(screen, items, now)
    start = screen.start if screen.start < len(groups) else 0
    shown = groups[start : start + MOST_LINES[screen.name]]

    rows = [row_of(group) for group in shown]
    if left_out := sum(map(len, groups[start + len(shown) :])):
        rows.append(tr("And {number} more.", number=left_out))
    rows += [row_of([item]) for item in faults[:MOST_FAULTS]]
    if len(faults) > MOST_FAULTS:
        rows.append(tr("⚠️ And {number} more: /status", number=len(faults) - MOST_FAULTS))

    heading = None
    if groups or screen.name == ListName.DIGEST:
        heading = bold(_heading(screen, sum(map(len, groups))))
    if not items and screen.name == ListName.DIGEST:
        rows = [tr("All of it is dealt with.")] if screen.ids or not ruled else []
    elif not items:
        rows = [tr("✅ Nothing is waiting for you, and I could read everything.")]
    elif not groups and screen.name != ListName.DIGEST:
        rows.insert(0, tr("Nothing is waiting in what I could read."))
    named = [item.id for group in shown for item in (group[0], *_named_beside(group))]
    named += [item.id for item in faults[:MOST_FAULTS]]
    undo = []
    if ruled:
        rows.append(ruled.text)
        undo = ruled.buttons
    return Listing(lines(heading, *rows), _buttons(screen, groups, start, undo), named)


def _groups(screen: Screen, items: Sequence[OpenItem], now: datetime) -> list[Group]:
    groups = ranking.grouped((item for item in items if item.kind != ItemKind.FAULT), now)
    return ranking.named_first(groups, MOST_LINES[screen.name])


def _heading(screen: Screen, total: int) -> str:
    if screen.name == ListName.DIGEST:
        return tr("📬 Mail digest")
    return tr("Waiting for you: {number}", number=total)


def _named_beside(group: Group) -> list[OpenItem]:
    """A line has room to name a few more."""
    others = group[1:]
    if len(others) <= MOST_IN_PASSING and all(each.topic for each in others):
        return others
    return []


def _topic(item: OpenItem, first: OpenItem) -> str:
    """In a thread the subject is the same, and the people differ."""
    if item.people == first.people:
        return item.topic
    return item.name


def row_of(group: Group) -> str:
    first = group[0]
    row = f"{_SIGNS[first.kind]} {first.line}"
    if others := _named_beside(group):
        return tr("{item} (also: {topics})", item=row, topics="; ".join(_topic(each, first) for each in others))
    if len(group) > 1:
        return tr("{item} (+{number} more)", item=row, number=len(group) - 1)
    return row


def _buttons(screen: Screen, groups: list[Group], start: int, last: Sequence[Button]) -> list[list[Button]]:
    paging = []
    if start:
        paging.append(ShowList(screen=screen.model_copy(update={"start": 0})).button(tr("‹ Back")))
    room = MOST_BUTTONS - len(paging) - len(last)
    if len(groups) - start > room:
        room -= 1
        onward = ShowList(screen=screen.model_copy(update={"start": start + room}))
        paging.append(onward.button(tr("More ›")))

    buttons: list[Button] = []
    for first, *_ in groups[start : start + room]:
        label = first.name
        if any(button.label == label for button in buttons):
            label = f"{_SIGNS[first.kind]} {label}"
        if any(button.label == label for button in buttons):
            label = f"{label} ({len(buttons) + 1})"
        buttons.append(ShowItem(screen=screen, id=first.id).button(label))
    return in_rows([*buttons, *paging, *last], 2)


def opened(screen: Screen, items: Sequence[OpenItem], item_id: str, now: datetime) -> Message | None:
    """One item with its actions, and the others of its line. None if it is closed by now."""
    group = next((group for group in _groups(screen, items, now) if any(each.id == item_id for each in group)), None)
    if group is None:
        return None
    position = [each.id for each in group].index(item_id)
    item = group[position]
    others = [*group[position + 1 :], *group[:position]]

    def wrapped(button: Button) -> Button:
        act = ActOnItem(screen=screen, id=item.id, inner=button.action, data=button.data)
        return act.button(button.label, once=True)

    actions = list(item.buttons)
    if item.drop:
        actions.append(DropItems(source=item.source, ids=[item.id]).button(tr(item.drop)))
    last_row = [ShowList(screen=screen).button(tr("‹ Back"))]
    blocks = [lines(bold(row_of([item])), item.detail or None)]
    if others:
        blocks.append(_beside(others))
        last_row.append(ShowItem(screen=screen, id=others[0].id).button(tr("Next ›")))
    alike = [each.id for each in group if each.drop and each.source == item.source]
    if len(alike) > 1:
        drop_all = DropItems(source=item.source, ids=alike).button(tr("Drop all {number}", number=len(alike)))
        last_row.append(wrapped(drop_all))
    buttons = [*in_rows(map(wrapped, actions), 3), last_row]
    return Message(lines(*blocks, between="\n\n"), buttons, [item.id], private=True)


def _beside(others: Sequence[OpenItem]) -> Text:
    rows = [row_of([each]) for each in others[:MOST_BESIDE]]
    if len(others) > MOST_BESIDE:
        rows.append(tr("And {number} more.", number=len(others) - MOST_BESIDE))
    return lines(tr("From the same sender or thread:"), *rows)
