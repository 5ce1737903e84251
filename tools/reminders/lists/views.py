"""How lists read, and the buttons under them."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from zoneinfo import ZoneInfo

from tools.core.outbox.message import Action, Button, Message, Piece, Span, Style, bold, in_rows, join, lines
from tools.core.text.clean import one_line
from tools.core.text.i18n import tr
from tools.core.tool import Json
from tools.reminders import views
from tools.reminders.store import Reminder

PAGE_SIZE = 20
MOST_LISTS = 60
_LABEL = 24


class ShowList(Action):
    """Sends that list, and leaves the tapped message as it is."""

    action = "lists.show"
    name: str


class ListPage(Action):
    action = "lists.page"
    name: str
    page: int = 0


class Tick(ListPage):
    action = "lists.tick"
    id: str
    # A second tap finds another version, and so does nothing.
    version: int


class Untick(ListPage):
    action = "lists.untick"
    # An `Amendment`.
    change: Json


@dataclass(frozen=True)
class Ticked:
    item: Reminder
    undo: Json


def overview(items: Sequence[Reminder]) -> Message:
    counts = Counter(item.list_name for item in items if item.list_name)
    shown = sorted(counts)[:MOST_LISTS]
    rows = [f"{name}: {counts[name]}" for name in shown]
    if len(counts) > len(shown):
        rows.append(tr("And {number} more.", number=len(counts) - len(shown)))
    return Message(lines(bold(tr("Lists")), *rows), in_rows((ListPage(name=name).button(name) for name in shown), 2))


def page(asked: ListPage, items: Sequence[Reminder], zone: ZoneInfo, ticked: Ticked | None = None) -> Message:
    name = asked.name
    last_page = max(len(items) - 1, 0) // PAGE_SIZE
    number = min(asked.page, last_page)
    shown = items[number * PAGE_SIZE :][:PAGE_SIZE]
    rows: list[Piece] = [_row(item, zone) for item in shown] or [tr("Nothing is on it.")]
    if last_page:
        rows.append(tr("{shown} of {total}", shown=len(shown), total=len(items)))
    last_row = []
    if number > 0:
        last_row.append(ListPage(name=name, page=number - 1).button(tr("‹ Earlier")))
    if number < last_page:
        last_row.append(ListPage(name=name, page=number + 1).button(tr("More ›")))
    named = list(shown)
    if ticked:
        named.append(ticked.item)
        rows.append(join("✓ ", Span(one_line(ticked.item.text, 150), (Style.STRIKE,))))
        last_row.append(Untick(name=name, page=number, change=ticked.undo).button(tr("Undo"), once=True))
    ids = [each for item in named for each in (item.id, *item.sources)]
    return Message(lines(bold(name), *rows), [*in_rows(_ticks(name, number, shown), 2), last_row], ids)


def _row(item: Reminder, zone: ZoneInfo) -> str:
    return " · ".join(filter(None, [f"• {one_line(item.text, 150)}", views.when(item, zone)]))


def _ticks(name: str, number: int, shown: Sequence[Reminder]) -> list[Button]:
    buttons: list[Button] = []
    for item in shown:
        label = f"✓ {one_line(item.text, _LABEL)}"
        if any(button.label == label for button in buttons):
            label = f"{label} ({len(buttons) + 1})"
        buttons.append(Tick(name=name, page=number, id=item.id, version=item.version).button(label))
    return buttons
