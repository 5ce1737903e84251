"""What later mail of the promiser's means for a promise: it renews it, keeps it, or may have kept it."""

from collections.abc import Sequence
from dataclasses import replace
from zoneinfo import ZoneInfo

from tools.core.errors import invalid
from tools.core.open_items.item import Standing
from tools.core.outbox import outbox
from tools.core.storage import audit
from tools.core.storage.db import Reader, Tx
from tools.core.text.i18n import tr
from tools.mail import store as mail_store
from tools.mail.letter import Authentication
from tools.mail.promises import store, views
from tools.mail.promises.promise import Likeness, Promise, Status, likeness
from tools.mail.store import PUSHED_WITHIN, Audience, Mail


async def settle(tx: Tx, address: str, zone: ZoneInfo, *, mine: bool) -> None:
    """For the open promises to or from one person."""
    promises = await store.between(tx, address, mine=mine)
    if not any(promise.status == Status.OPEN for promise in promises):
        return
    threads = {promise.id: await _thread(tx, promise) for promise in promises}
    await _renew(tx, promises, threads)

    waiting = await _waiting(tx, address, mine=mine)
    if not waiting:
        return
    for mail, delivered in await _deliveries(tx, address, min(each.after for each in waiting), mine=mine):
        earlier = [each for each in waiting if each.after < mail.key]
        in_thread = [each for each in earlier if threads[each.id] == mail.thread]
        kept = _surely_kept(earlier, in_thread, delivered)
        if kept and (mail.own or mail.head.authentication == Authentication.PASS):
            for promise in kept:
                await _close(tx, promise, mail)
        else:
            related = [each for each in earlier if likeness(each.what, delivered) != Likeness.UNRELATED]
            for promise in kept or related or in_thread:
                await _ask(tx, promise, mail, zone)
        waiting = await _waiting(tx, address, mine=mine)


async def as_it_stands(db: Reader, promise: Promise) -> Promise:
    """The promise that has taken its place, if one has. A button may be older than that."""
    if promise.status != Status.RENEWED:
        return promise
    thread = await _thread(db, promise)
    for new in await store.between(db, promise.address, mine=promise.mine):
        in_one_thread = thread is not None and thread == await _thread(db, new)
        is_later = (new.made_at, new.id) > (promise.made_at, promise.id)
        if is_later and _repeats(promise, new, in_one_thread=in_one_thread):
            return await as_it_stands(db, new)
    return promise


async def still_open(db: Reader, promise_id: str) -> Promise:
    promise = await as_it_stands(db, await store.load(db, promise_id))
    if promise.status != Status.OPEN:
        raise invalid(tr("That is closed by now."))
    return promise


async def _waiting(db: Reader, address: str, *, mine: bool) -> list[Promise]:
    return [promise for promise in await store.between(db, address, mine=mine) if promise.status == Status.OPEN]


async def _thread(db: Reader, promise: Promise) -> str | None:
    thread: str | None = await db.value("SELECT thread FROM mail WHERE id = ?", promise.mail)
    return thread


async def _renew(tx: Tx, promises: Sequence[Promise], threads: dict[str, str | None]) -> None:
    """A mail that says "sorry, you'll have it Monday" moves a promise, and makes no second one."""
    for position, old in enumerate(promises):
        if old.status != Status.OPEN:
            continue
        for new in promises[position + 1 :]:
            in_one_thread = threads[old.id] is not None and threads[old.id] == threads[new.id]
            if _repeats(old, new, in_one_thread=in_one_thread):
                await store.set_status(tx, old, Status.RENEWED)
                if new.due is None:
                    await store.save(tx, replace(new, due=old.due))
                break


def _repeats(old: Promise, new: Promise, *, in_one_thread: bool) -> bool:
    # A mail that anyone could have written does not put off what a verified one promised.
    if new.mail == old.mail or (old.standing == Standing.TRUSTED and new.standing != Standing.TRUSTED):
        return False
    alike = likeness(old.what, new.what)
    return alike == Likeness.SAME or (alike == Likeness.WITHIN and in_one_thread)


async def _deliveries(db: Reader, address: str, after: int, *, mine: bool) -> list[tuple[Mail, str]]:
    """The promiser's later mail that hands something over, and what that is."""
    # It repeats the condition of the index `mail_delivers`. +sender: go by that index.
    sql = (
        "SELECT key, delivers FROM readable_mail WHERE delivers != '' AND key > ? AND own = ? AND (own OR +sender = ?)"
    )
    delivered = {row["key"]: row["delivers"] for row in await db.all(f"{sql} ORDER BY key", after, mine, address)}
    mails = await mail_store.load_all(db, Audience.MODEL, list(delivered))
    if mine:
        mails = [mail for mail in mails if address in (person.address for person in (*mail.head.to, *mail.head.cc))]
    return [(mail, delivered[mail.key]) for mail in mails]


def _surely_kept(promises: Sequence[Promise], in_thread: Sequence[Promise], delivered: str) -> list[Promise]:
    """Only in its own thread is "the plan" surely "the on-call plan", and only if no other plan is owed there."""
    if same := [each for each in promises if likeness(each.what, delivered) == Likeness.SAME]:
        return same
    within = [each for each in in_thread if likeness(each.what, delivered) == Likeness.WITHIN]
    if len(within) == 1:
        return within
    return []


def _is_news(tx: Tx, promise: Promise, mail: Mail) -> bool:
    """A first load finds promises together with the mail that kept them long ago."""
    return promise.noted_at < mail.received_at or tx.now - mail.received_at <= PUSHED_WITHIN


async def _close(tx: Tx, promise: Promise, mail: Mail) -> None:
    # After an Undo, this mail must not close it again.
    await store.set_status(tx, replace(promise, after=mail.key), Status.KEPT)
    await audit.record(tx, "mail", "promise", "kept", promise.id)
    if _is_news(tx, promise, mail):
        await outbox.send(tx, views.kept_by(promise, mail))


async def _ask(tx: Tx, promise: Promise, mail: Mail, zone: ZoneInfo) -> None:
    if promise.asked or not _is_news(tx, promise, mail):
        return
    await store.save(tx, replace(promise, asked=True, after=mail.key))
    await outbox.send(tx, views.question(promise, mail, tx.now, zone))
