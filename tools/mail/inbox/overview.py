"""How /inbox reads on a phone. The message is private, since it names mail that no model may have seen."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from zoneinfo import ZoneInfo

from tools.core.outbox.message import Action, Button, Message, Text, bold, in_rows, join, lines
from tools.core.storage.db import Reader
from tools.core.text.clean import clip
from tools.core.text.i18n import ntr, tr
from tools.core.time.times import show_near_day
from tools.mail.inbox import order, snooze
from tools.mail.inbox.order import Bulk, Line, Need
from tools.mail.read import views
from tools.mail.read.buttons import ShowInbox

MOST_LINES = 10
MOST_BUTTONS = 6

_SIGNS = {Need.REPLY: "↩️", Need.ATTENTION: "❗", Need.NOTHING: "•"}


class OpenLine(Action):
    """Shows the mail in place of the list, and begins to go through the inbox from there."""

    action = "mail.open_line"
    id: str


class ShowBulk(Action):
    action = "mail.bulk"
    # Of each page after the first, up to this one.
    cursors: tuple[str, ...] = ()


class ShowSnoozed(Action):
    action = "mail.snoozed"
    start: int = 0


@dataclass(frozen=True)
class Overview:
    lines: list[Line]
    # How much mail there is besides the bulk.
    total: int
    bulk: Bulk
    snoozed: int

    @classmethod
    async def read(cls, db: Reader, now: datetime) -> "Overview":
        return cls(await order.lines(db, now), await order.unfolded(db), await order.bulk(db), await snooze.count(db))


def draw(overview: Overview, start: int, gaps: Sequence[str], now: datetime, zone: ZoneInfo) -> Message:
    if start >= len(overview.lines):
        start = 0
    shown = overview.lines[start : start + MOST_LINES]
    rows: list[Text | str] = [_row(line, now, zone) for line in shown]
    if later := sum(len(line.mails) for line in overview.lines[start + len(shown) :]):
        rows.append(tr("And {number} more.", number=later))
    unlisted = overview.total - sum(len(line.mails) for line in overview.lines)
    if unlisted > 0:
        rows.append(
            ntr(
                "{n} older mail is not listed. To search, add a word to /inbox.",
                "{n} older mails are not listed. To search, add a word to /inbox.",
                unlisted,
            )
        )

    folded = []
    if overview.bulk.total:
        folded.append(_bulk_row(overview.bulk))
    if overview.snoozed:
        folded.append(tr("💤 Snoozed: {number}", number=overview.snoozed))
    blocks = [lines(bold(_heading(overview, gaps)), *rows), lines(*folded), lines(*(f"⚠️ {gap}" for gap in gaps))]
    text = lines(*filter(None, blocks), between="\n\n")
    return Message(text, _buttons(overview, start), [line.first.id for line in shown], private=True)


def _heading(overview: Overview, gaps: Sequence[str]) -> str:
    asking = len([line for line in overview.lines if line.need == Need.REPLY])
    if asking:
        return ntr("Inbox: {n} needs your reply", "Inbox: {n} need your reply", asking)
    if overview.lines:
        return tr("Inbox")
    if overview.bulk.total:
        return tr("Inbox: only bulk mail")
    if gaps:
        return tr("Inbox: nothing in what I could read")
    return tr("✅ Nothing from the last 30 days is in the inbox.")


def _row(line: Line, now: datetime, zone: ZoneInfo) -> Text:
    mail = line.first
    who = views.who(mail)
    is_unread = any(each.unread for each in line.mails)
    rest = views.gist(mail)
    if any(each.head.attachments for each in line.mails):
        rest += " 📎"
    if len(line.mails) > 1:
        rest += f" (+{len(line.mails) - 1})"
    day = mail.received_at.astimezone(zone).date()
    today = now.astimezone(zone).date()
    if day != today:
        rest += f" · {show_near_day(day, today)}"
    if mail.among_several and mail.account:
        rest += f" · {mail.account}"
    return join(f"{_SIGNS[line.need]} ", bold(who) if is_unread else who, f": {rest}")


def _bulk_row(bulk: Bulk) -> str:
    senders = [f"{views.name(mail)} {count}" for mail, count in bulk.largest]
    if others := bulk.senders - len(senders):
        senders.append(ntr("{n} more sender", "{n} more senders", others))
    # Translators: bulk mail is newsletters, advertising and routine notifications.
    return tr("📰 Bulk: {number} ({senders})", number=bulk.total, senders=", ".join(senders))


def _buttons(overview: Overview, start: int) -> list[list[Button]]:
    others = []
    if start:
        others.append(ShowInbox().button(tr("‹ Back")))
    if overview.bulk.total and not start:
        others.append(ShowBulk().button(tr("📰 Bulk")))
    if overview.snoozed and not start:
        others.append(ShowSnoozed().button(tr("💤 Snoozed")))
    left = overview.lines[start:]
    room = MOST_BUTTONS - len(others)
    if len(left) > room:
        room -= 1
        others.append(ShowInbox(start=start + room).button(tr("More ›")))

    named: list[Button] = []
    for line in left[:room]:
        label = views.name(line.first)
        if any(button.label == label for button in named):
            label = f"{clip(label, 10)}: {views.subject_of(line.first, 14)}"
        if any(button.label == label for button in named):
            label = f"{label} ({len(named) + 1})"
        named.append(OpenLine(id=line.first.id).button(label))
    return [*in_rows(named, 2), others]
