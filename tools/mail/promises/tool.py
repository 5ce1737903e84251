"""The tool by which the owner notes a promise in words, or says that one was kept."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from zoneinfo import ZoneInfo

from pydantic import Field

from tools.core.errors import bad_call
from tools.core.ids import new_id
from tools.core.outbox import links
from tools.core.outbox.message import Text, bold, lines, plain
from tools.core.storage.db import Database, Reader, Tx
from tools.core.text.clean import one_line
from tools.core.text.i18n import deferred, tr
from tools.core.time.times import parse_iso, to_local
from tools.core.tool import Change, Choice, Context, LocalWrite, Outcome, Tap, WriteArguments
from tools.mail import people
from tools.mail import store as mail_store
from tools.mail.letter import Person
from tools.mail.promises import store, views
from tools.mail.promises.promise import LONGEST_WHAT, Likeness, Promise, Status, likeness
from tools.mail.write import addresses


class PromiseArguments(WriteArguments):
    who: str = Field("", max_length=200)
    what: str = Field("", max_length=LONGEST_WHAT)
    due: str | None = None
    mine: bool = False
    kept: str | None = None


class PromiseChange(Change):
    promise: Promise
    is_new: bool = False


class NotePromise(LocalWrite[PromiseArguments, PromiseChange]):
    name = "promise"
    description = "Track what who promised the owner, or with mine the reverse, outside mail. kept (its id) closes one."
    unlisted = ("replaces",)
    arguments = PromiseArguments
    change = PromiseChange
    # No door token can hold it.
    scope = "promises:write"
    not_done = deferred("I did not note the promise.")
    group = "promises"

    def __init__(self, db: Database) -> None:
        self._db = db

    async def plan(self, arguments: PromiseArguments, context: Context) -> PromiseChange:
        db = self._db.read
        if arguments.kept:
            promise = await store.load(db, arguments.kept)
            if await mail_store.withheld_among(db, promise.sources):
                raise store.gone()
            return PromiseChange(promise=replace(promise, status=Status.KEPT), made_from=promise.mail)
        if not (arguments.who and arguments.what):
            raise bad_call("Give who and what, or kept.")
        person = await _person(db, arguments.who)
        due = _due(arguments.due, context.zone) if arguments.due else None
        promise = Promise(
            id=new_id("pr"),
            mine=arguments.mine,
            address=person.address,
            who=person.safe_name or person.label,
            what=one_line(arguments.what),
            due=due,
            made_at=context.caller.written_at,
            noted_at=context.now,
            after=mail_store.key_at(context.caller.written_at),
        )
        if known := await _known(db, promise):
            return PromiseChange(promise=replace(known, due=due or known.due), made_from=known.mail)
        return PromiseChange(promise=promise, is_new=True)

    def tap_for(self, change: PromiseChange) -> Tap:
        if not change.is_new or any(links.find(change.promise.what)):
            return Tap.WITH_OUTSIDE_TEXT
        return Tap.NEVER

    def summary(self, change: PromiseChange, zone: ZoneInfo) -> str:
        return plain(self.card(change, zone)).replace("\n", " ")

    def card(self, change: PromiseChange, zone: ZoneInfo) -> Text:
        question = tr("Note this promise?") if change.promise.status == Status.OPEN else tr("Is this promise kept?")
        return lines(bold(question), views.sentence(change.promise, self._db.clock.now(), zone))

    def choices(self, changes: Sequence[Change]) -> Sequence[Choice]:
        return [Choice("save", tr("Yes"))]

    async def apply(self, tx: Tx, change: PromiseChange, zone: ZoneInfo) -> Outcome:
        promise = change.promise
        before = replace(promise, status=Status.DROPPED)
        if not change.is_new:
            before = await store.load(tx, promise.id)
        after = before
        if promise.due != before.due:
            after = replace(before, due=promise.due, nudged=False, put_off_until=None)
        await store.set_status(tx, after, promise.status)

        headings = {Status.OPEN: tr("Promise noted"), Status.KEPT: tr("Promise kept")}
        rows = [views.sentence(promise, tx.now, zone)]
        if change.is_new and not promise.address:
            rows.append(tr("I cannot tell their address, so no mail will close it."))
        receipt = lines(bold(headings.get(promise.status, tr("Promise dropped"))), *rows)
        undo = self.planned(PromiseChange(promise=before, made_from=change.made_from))
        return Outcome(receipt=receipt, item={"id": promise.id}, undo=undo)


def _due(said: str, zone: ZoneInfo) -> str:
    due = parse_iso(said, "due")
    if isinstance(due, datetime) and due.tzinfo:
        due = to_local(due, zone)
    return due.isoformat()[:16]


async def _known(db: Reader, new: Promise) -> Promise | None:
    """The same promise, if it is open already. It then only gets the new date."""
    for old in await store.between(db, new.address, mine=new.mine):
        is_same_person = bool(new.address) or old.who.casefold() == new.who.casefold()
        is_same = is_same_person and likeness(old.what, new.what) == Likeness.SAME
        if is_same and old.status == Status.OPEN and not await mail_store.withheld_among(db, old.sources):
            return old
    return None


async def _person(db: Reader, named: str) -> Person:
    """With no address, unless the name fits exactly one of those whom the owner has written to."""
    if "@" in named:
        return addresses.parse(named, "who")
    name = addresses.header_text(named, "who")
    found = await people.find(db, name, 2)
    if len(found) == 1:
        return Person(found[0].address, found[0].name or name)
    return Person("", name)
