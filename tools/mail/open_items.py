"""Mail's open items: questions in both directions, deadlines, bounces, and what could not be read."""

from collections.abc import Container, Sequence
from dataclasses import replace
from datetime import date

from tools.core.open_items.item import ItemKind, ItemSource, Look, OpenItem, Standing, fault
from tools.core.storage.db import Database, Reader
from tools.core.text.clean import clip
from tools.core.text.i18n import deferred, joined, tr
from tools.core.time.times import DAY, parse_until, show_near_day
from tools.mail import store
from tools.mail.correspondents import counts
from tools.mail.freshness import Freshness
from tools.mail.read import buttons, views
from tools.mail.read.buttons import ShownMail
from tools.mail.store import Audience, Mail
from tools.mail.triage import bounces, unanswered, under_way

DEADLINES_AHEAD = 7 * DAY


class MailItems:
    def __init__(self, db: Database, freshness: Freshness) -> None:
        self._db = db
        self._freshness = freshness
        self.source = ItemSource(views.ITEM_SOURCE, deferred("mail"), self._list, unanswered.set_dropped)

    async def _list(self, look: Look) -> list[OpenItem]:
        if not await self._freshness.is_expected():
            return []
        gaps = await self._freshness.gaps(sync=look.sync)
        db = self._db.read
        audience = Audience.MODEL if look.for_model else Audience.OWNER

        # A mail is one item, of the first kind that fits it.
        found = [_bounce(each) for each in await bounces.open_ones(db, look.now, audience)]
        owed = await unanswered.owed(db, look.now, audience)
        soon = await counts.answered_soon(db, owed, look.now)
        questions = await _all_asking(db, ItemKind.QUESTION, owed, look)
        found += [replace(item, is_answered_soon=item.id in soon) for item in questions]
        dated = await unanswered.with_deadline(db, look.now, audience)
        found += await _all_asking(db, ItemKind.DEADLINE, [mail for mail in dated if _is_near(mail, look)], look)
        found += [_awaited(mail, look) for mail in await unanswered.awaited(db, look.now, audience)]
        if not look.for_model:
            found += [_unreadable(mail) for mail in await _unread(db, look, "verdict = 'skipped'")]
        if look.with_news:
            news = await _unread(
                db, look, "kind = 'important' AND verdict = 'open' AND invitation IS NOT 'in_calendar'"
            )
            found += await _all_asking(db, ItemKind.NEWS, [mail for mail in news if mail.untold], look)

        by_id: dict[str, OpenItem] = {}
        for item in found:
            by_id.setdefault(item.id, item)
        return [*by_id.values(), *(fault(gap, look.now) for gap in gaps), *await self._unchecked(look)]

    async def _unchecked(self, look: Look) -> list[OpenItem]:
        """A model does not learn how much mail is hidden from it."""
        number, newest = await self._freshness.unchecked()
        if look.for_model or not number:
            return []
        item = fault(views.not_checked(number), look.now)
        # Named for its newest mail, so that a digest tells of it again only when there is more.
        return [replace(item, id=f"unchecked_{newest}", is_news=True)]


async def _unread(db: Reader, look: Look, condition: str) -> list[Mail]:
    # +folder: go by the range of keys.
    waiting = f"unread AND NOT dropped AND copy_of IS NULL AND +folder = 'inbox' AND key >= ? AND {under_way.IN_VIEW}"
    since = store.key_at(look.now - store.WINDOW)
    return await store.select_heads(db, Audience.OWNER, f"{waiting} AND {condition}", since)


def _is_near(mail: Mail, look: Look) -> bool:
    """One that has passed stays for a day more, so that a brief says so, and for as long as it is unread."""
    day = date.fromisoformat((mail.deadline or "")[:10])
    return (mail.unread or day >= look.today - DAY) and day <= look.today + DEADLINES_AHEAD


def _deadline(mail: Mail, look: Look) -> str | None:
    if mail.deadline is None:
        return None
    when = views.show_due(mail.deadline, look.now, look.zone)
    if parse_until(mail.deadline, look.zone) < look.now:
        # Translators: {when} is like "yesterday", "Tue 12 Jan" or "today 09:00".
        return tr("was due {when}", when=when)
    return tr("due {when}", when=when)


def _since(mail: Mail, look: Look) -> str | None:
    day = mail.received_at.astimezone(look.zone).date()
    if day == look.today:
        return None
    # Translators: how long a mail has waited. {day} is like "yesterday" or "Tue 12 Jan".
    return tr("since {day}", day=show_near_day(day, look.today))


def _with_time(line: str, when: str | None) -> str:
    if when is None:
        return line
    return joined(" · ", [line, when])


def _about(mail: Mail, kind: ItemKind, line: str) -> OpenItem:
    sender = mail.head.sender
    details = [views.sender(mail), views.subject_of(mail, 200), views.mailbox_line(mail), views.warning(mail)]
    return OpenItem(
        id=mail.id,
        kind=kind,
        name=views.name(mail),
        line=line,
        since=mail.received_at,
        standing=mail.standing,
        groups=frozenset({sender.address, mail.thread, mail.id}),
        party=mail.party,
        people=str(sender),
        topic=views.subject_of(mail, 30),
        detail="\n".join(filter(None, details)),
        buttons=[buttons.read(mail.id)],
        sources=[mail.id],
        is_news=mail.untold and mail.unread,
    )


async def _all_asking(db: Reader, kind: ItemKind, mails: Sequence[Mail], look: Look) -> list[OpenItem]:
    withheld = await store.withheld_among(db, [mail.id for mail in mails])
    return [_asking(kind, mail, look, withheld) for mail in mails]


def _asking(kind: ItemKind, mail: Mail, look: Look, withheld: Container[str]) -> OpenItem:
    when = _deadline(mail, look) or _since(mail, look)
    item = _about(mail, kind, _with_time(views.wanted(mail), when))
    acts = [*buttons.answers(mail), *buttons.acts(ShownMail(mail, withheld=mail.id in withheld))]
    return replace(item, due=mail.due_at(look.zone), buttons=[*item.buttons, *acts])


def _awaited(mail: Mail, look: Look) -> OpenItem:
    asked = mail.head.to[0]
    line = tr("No answer from {who}: {subject}", who=asked.safe_name or asked.label, subject=views.subject_of(mail, 60))
    item = _about(mail, ItemKind.AWAITED, _with_time(line, _since(mail, look)))
    return replace(
        item,
        # It waits for someone else, so it comes after what known people ask of the owner.
        standing=Standing.UNVERIFIED,
        groups=frozenset({f"to {asked.address}", mail.id}),
        party="",
        people=", ".join(map(str, mail.head.to)),
        detail="",
        buttons=[*item.buttons, buttons.drafting(mail).button(tr("Draft follow-up"))],
    )


def _bounce(undelivered: bounces.Undelivered) -> OpenItem:
    item = _about(undelivered.report, ItemKind.UNDELIVERED, undelivered.sentence)
    return replace(
        item,
        name=clip(undelivered.recipients[0], 20),
        standing=Standing.TRUSTED,
        groups=frozenset({f"undelivered {undelivered.recipients[0]}"}),
        party="",
        people=", ".join(map(str, undelivered.sent.head.to)),
        detail=views.title(undelivered.sent),
        buttons=[buttons.send_again(undelivered), *item.buttons],
        sources=[undelivered.report.id, undelivered.sent.id],
    )


def _unreadable(mail: Mail) -> OpenItem:
    # Translators: {mail} is a sender and a subject, like "Ann Lee · Budget".
    item = _about(mail, ItemKind.UNREADABLE, tr("I could not read {mail}", mail=views.title(mail)))
    return replace(item, detail=views.why_unreadable(mail), buttons=[])
