"""Snoozing as a write: what serves that action of mail_organize, and the Snooze button."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any
from zoneinfo import ZoneInfo

from tools.core.errors import Code, Failure, bad_call, invalid
from tools.core.outbox import quiet_hours
from tools.core.outbox.message import Text, bold, lines, plain
from tools.core.storage.db import Database, Reader, Tx
from tools.core.text.i18n import deferred, ntr, tr
from tools.core.time.times import DAY, iso, parse_iso, show_brief, to_instant
from tools.core.tool import Change, Choice, Context, LocalWrite, Outcome, Tap
from tools.mail import store
from tools.mail.inbox import snooze, snooze_times
from tools.mail.mirror.mirrors import Mirrors
from tools.mail.provider import Folder
from tools.mail.read import views
from tools.mail.store import Audience, Mail
from tools.mail.tidy.arguments import OrganizeArguments
from tools.mail.tidy.selection import Selector

FURTHEST = 366 * DAY
MOST_NAMED = 5


class Snooze(Change):
    # By mail id, when it comes back. None is at once.
    until: dict[str, datetime | None]
    # Of the first few. A receipt can reach a model, so only readable mail is named.
    titles: tuple[str, ...] = ()
    # The earliest deadline that passes while they are away.
    missed: datetime | None = None
    # What its search left out, in sentences.
    left_out: tuple[str, ...] = ()

    @property
    def latest(self) -> datetime | None:
        return max(filter(None, self.until.values()), default=None)


class MailSnooze(LocalWrite[OrganizeArguments, Snooze]):
    name = "mail_snooze"
    description = "Serves the action snooze of mail_organize."
    offered = False
    arguments = OrganizeArguments
    change = Snooze
    scope = "mail:write"
    not_done = deferred("I did not snooze the mail.")
    # It silences something.
    tap = Tap.WITH_OUTSIDE_TEXT
    group = "snoozing"

    def __init__(self, db: Database, mirrors: Mirrors, selector: Selector) -> None:
        self._db = db
        self._mirrors = mirrors
        self._selector = selector

    async def plan(self, arguments: OrganizeArguments, context: Context) -> Snooze:
        if not arguments.until:
            raise bad_call("The action snooze needs until.")
        until = parse_iso(arguments.until, "until")
        zone = context.zone_for(None, arguments.until, "until")
        if isinstance(until, datetime):
            until = to_instant(until, zone)
        else:
            until = snooze_times.morning_of(until, zone, await quiet_hours.QUIET.get(self._db.read))
        if not context.now < until <= context.now + FURTHEST:
            raise invalid(tr("Its time must lie ahead, and within a year."))
        selection = await self._selector.select(arguments, context)
        change = await change_for(self._db.read, selection.mails, until, context.zone)
        return change.model_copy(update={"left_out": tuple(selection.left_out)})

    def summary(self, change: Snooze, zone: ZoneInfo) -> str:
        return plain(self.card(change, zone)).replace("\n", " · ")

    def card(self, change: Snooze, zone: ZoneInfo) -> Text:
        if change.latest is None:
            return _described(tr("Unsnooze"), change, zone)
        return _described(tr("💤 Snooze until {time}", time=show_brief(change.latest, zone)), change, zone)

    def choices(self, changes: Sequence[Change]) -> Sequence[Choice]:
        return [Choice("snooze", tr("Snooze"))]

    def time_of(self, change: Snooze, zone: ZoneInfo) -> datetime | None:
        return change.latest

    def shows_outside_text(self, change: Snooze) -> bool:
        return True

    def sources(self, change: Snooze) -> Sequence[str]:
        return list(change.until)

    async def apply(self, tx: Tx, change: Snooze, zone: ZoneInfo) -> Outcome:
        before = {}
        for mail_id, until in change.until.items():
            before[mail_id] = (await store.load(tx, Audience.OWNER, mail_id)).asleep_until
            await snooze.put(tx, mail_id, until)
        for mirror in self._mirrors:
            await mirror.account.places.hold(tx, change.until)
        item: dict[str, Any] = {"id": next(iter(change.until))}
        heading = tr("Back in the inbox")
        if change.latest:
            item["snoozed_until"] = iso(change.latest, zone)
            heading = tr("Snoozed until {time}", time=show_brief(change.latest, zone))
        undo = self.planned(Snooze(until=before, titles=change.titles))
        return Outcome(receipt=_described(heading, change, zone), item=item, undo=undo)


async def change_for(db: Reader, mails: Sequence[Mail], until: datetime | None, zone: ZoneInfo) -> Snooze:
    if any(mail.folder != Folder.INBOX for mail in mails):
        hint = "Only mail in the inbox can be snoozed. Set a reminder for any other."
        raise Failure(Code.INVALID, tr("Only mail in the inbox can be snoozed."), hint=hint)
    titles: list[str] = []
    for mail in mails[:MOST_NAMED]:
        titles += map(views.title, await store.select_heads(db, Audience.MODEL, "id = ?", mail.id))
    deadlines = [due for mail in mails if until and (due := mail.due_at(zone)) and due < until]
    ids = [mail.id for mail in mails]
    return Snooze(until=dict.fromkeys(ids, until), titles=tuple(titles), missed=min(deadlines, default=None))


def _described(heading: str, change: Snooze, zone: ZoneInfo) -> Text:
    rows = list(dict.fromkeys(change.titles))
    unnamed = len(change.until) - len(change.titles)
    if unnamed and rows:
        rows.append(tr("And {number} more.", number=unnamed))
    elif unnamed:
        rows.append(ntr("{n} mail", "{n} mails", unnamed))
    if change.missed:
        rows.append(tr("⚠️ That is after its deadline, {time}.", time=show_brief(change.missed, zone)))
    return lines(bold(heading), *rows, *change.left_out)
