"""Fetching messages and putting them through ingest, a batch at a time."""

import asyncio
from collections.abc import Iterator, Sequence
from functools import partial

from tools.core.errors import Code, Failure
from tools.core.jobs import scheduler
from tools.core.jobs.worker import Foreground
from tools.core.reader.process import Reading
from tools.core.reader.safe_reader import SafeReader
from tools.core.storage.db import Database, Tx
from tools.core.text.i18n import english, tr
from tools.core.time.zones import OwnerZone
from tools.mail import identities, notices, people, store
from tools.mail.accounts import MailAccount
from tools.mail.content import mime
from tools.mail.inbox import snooze
from tools.mail.letter import Head
from tools.mail.mirror import copies, ingest, places
from tools.mail.mirror.ingest import Ingest, Prepared
from tools.mail.provider import MIRRORED, Fetched, Folder, MailRefused
from tools.mail.store import Mail, Verdict
from tools.mail.triage import doubts, invitations, model_check, senders

BATCH = 50


class Fetcher:
    def __init__(
        self,
        db: Database,
        account: MailAccount,
        zone: OwnerZone,
        foreground: Foreground,
        reader: SafeReader,
        *,
        rules_suffice: bool,
    ) -> None:
        self._reader = reader
        self._db = db
        self._account = account
        self._mailbox = account.mailbox
        self._places = account.places
        self._zone = zone
        self._foreground = foreground
        self._rules_suffice = rules_suffice
        # The refs that the background is at, and that its next batch passes over.
        self._under_way: set[str] = set()
        self._choosing = asyncio.Lock()

    async def load(self, *, eager: bool) -> bool:
        """Take in the next batch of the queue, and return whether there was one."""
        if eager:
            refs = await self._places.wanted(self._db.read, BATCH, eager=True)
            return await self._load(refs, eager=True)
        async with self._choosing:
            under_way = set(self._under_way)
            wanted = await self._places.wanted(self._db.read, BATCH + len(under_way), eager=False)
            refs = [ref for ref in wanted if ref not in under_way][:BATCH]
            self._under_way.update(refs)
        try:
            return await self._load(refs, eager=False)
        finally:
            self._under_way.difference_update(refs)

    async def _load(self, refs: Sequence[str], *, eager: bool) -> bool:
        if not refs:
            return False
        address = await self._account.address(self._db.read)
        try:
            answers = await self._mailbox.fetch(refs, background=not eager)
        except Failure as failure:
            if failure.code not in (Code.RATE_LIMITED, Code.NOT_CONNECTED):
                async with self._db.write() as tx:
                    await self._places.note_failure(tx, refs[0])
            if eager and isinstance(failure, MailRefused):
                # The sync is sound, and the background goes on trying this one.
                return True
            raise
        here = {ref: each for ref, each in answers.items() if each and each.place.folder in MIRRORED}
        prepared = await self.prepare(list(here.values()), address, background=not eager)
        if not eager:
            await self._foreground.give_way()
        async with self._db.write() as tx:
            await self._places.drop(tx, [ref for ref in answers if ref not in here])
            await self._keep(tx, prepared)
        return True

    async def _keep(self, tx: Tx, prepared: list[Prepared]) -> None:
        # A place that a listing has dropped meanwhile is not brought back.
        backfill = await self._places.is_backfill(tx, [mail.place.ref for mail in prepared])
        mails = [mail for mail in prepared if mail.place.ref in backfill]
        keys = await ingest.keep(tx, mails, quiet={ref for ref, is_quiet in backfill.items() if is_quiet})
        await self._places.fill(tx, {mail.place.ref: key for mail, key in zip(mails, keys, strict=True)})
        await self._settle(tx, dict(zip(keys, mails, strict=True)))

    async def take(self, refs: Sequence[str], folders: Sequence[Folder] = MIRRORED) -> None:
        """Take in messages that the provider's search found."""
        address = await self._account.address(self._db.read)
        while refs:
            answers = await self._mailbox.fetch(refs)
            prepared = await self.prepare([f for f in answers.values() if f and f.place.folder in folders], address)
            async with self._db.write() as tx:
                await self.put(tx, prepared)
            refs = [ref for ref in refs if ref not in answers]

    async def put(self, tx: Tx, prepared: Sequence[Prepared]) -> None:
        """Store mail that did not come through the queue. If it waits there as new mail, it may still be pushed."""
        address = await self._account.address(tx)
        mails = [mail for mail in prepared if mail.account == address]
        refs = [mail.place.ref for mail in mails]
        backfill = await self._places.is_backfill(tx, refs)
        keys = await ingest.keep(tx, mails, quiet={ref for ref in refs if backfill.get(ref, True)})
        for mail, key in zip(mails, keys, strict=True):
            await self._places.put(tx, mail.place, key)
        await self._settle(tx, dict(zip(keys, mails, strict=True)))

    async def put_if_new(self, fetched: Fetched, address: str) -> None:
        """For bytes that no provider handed us, so that their Authentication-Results prove nothing."""
        [mail] = await self._read([fetched], address, None)
        async with self._db.write() as tx:
            # +folder: go by the id.
            if not await tx.one("SELECT 1 FROM mail WHERE id = ? AND +folder IS NOT NULL", mail.id):
                await self.put(tx, [mail])

    async def prepare(self, fetched: list[Fetched], address: str, *, background: bool = False) -> list[Prepared]:
        """Oldest first, in which order the index takes them fastest."""
        ordered = sorted(fetched, key=lambda each: each.received_at)
        return await self._read(ordered, address, self._mailbox.authority, bulk=background)

    async def _read(
        self, fetched: list[Fetched], address: str, authority: str | None, *, bulk: bool = False
    ) -> list[Prepared]:
        aliases = await identities.own_addresses(self._db.read)
        steps = Ingest(address, authority, await self._zone.get(self._db.read), self._rules_suffice, aliases)
        readings = [Reading(partial(steps.prepare, each), each.raw) for each in fetched]
        prepared = []
        for each, answer in zip(fetched, await self._reader.read_each(readings, bulk=bulk), strict=True):
            if isinstance(answer, Failure):
                answer = steps.unreadable(each, await self._head_of(each, authority), english(answer.message))
            prepared.append(answer)
        return prepared

    async def _head_of(self, unreadable: Fetched, authority: str | None) -> Head:
        """So that it can still be named."""
        raw = unreadable.raw
        [head] = await self._reader.read_each([Reading(partial(mime.parse_head, raw, authority), raw)])
        if isinstance(head, Failure):
            return Head()
        return head

    async def raw(self, mail: Mail, *, background: bool = False) -> bytes:
        ref = await self._places.ref_of(self._db.read, mail.key)
        fetched = (await self._mailbox.fetch([ref], background=background))[ref] if ref else None
        if fetched is None or fetched.oversized:
            sentence = tr("That mail cannot be fetched from the mailbox: it has moved, or is too large.")
            raise Failure(Code.NOT_FOUND, sentence)
        return fetched.raw

    async def _settle(self, tx: Tx, kept: dict[int, Prepared]) -> None:
        """All that follows from storing a batch."""
        mails = list(kept.values())
        await self._places.drop(tx, list(_stand_ins(mails)))
        await places.sum_up(tx, kept)
        await doubts.judge(tx, [doubts.Arrival(key, mail.letter.head, mail.own) for key, mail in kept.items()])
        await copies.find(tx, kept)
        await _learn_people(tx, mails)
        await senders.rank(tx, kept)
        urgent = [key for key, mail in kept.items() if mail.verdict == Verdict.OPEN and mail.judgement.urgent]
        await notices.push(tx, list(kept), urgent, await self._zone.get(tx))
        if kept:
            await store.note_readable(tx)
            await snooze.note_arrivals(tx, kept)
        if any(mail.letter.head.invitation for mail in mails):
            await scheduler.put(tx, invitations.ARRIVED, "", tx.now)
        unchecked = [mail for mail in mails if mail.verdict == Verdict.UNCHECKED]
        if any(model_check.is_due(mail.fetched.received_at, tx.now) for mail in unchecked):
            await scheduler.put(tx, model_check.JOB, "", tx.now)


def _stand_ins(mails: Sequence[Prepared]) -> Iterator[str]:
    """The refs of our own copies of sent mail, now that the provider's copies are here."""
    for mail in mails:
        marker = mail.letter.head.marker
        if mail.own and marker and not mail.place.ref.startswith(places.PROVISIONAL):
            yield places.PROVISIONAL + marker


async def _learn_people(tx: Tx, mails: Sequence[Prepared]) -> None:
    await people.learn_lists(tx, [mail.letter.head for mail in mails if mail.place.folder in MIRRORED])
    sent = [mail for mail in mails if mail.teaches and mail.verdict != Verdict.SEALED]
    await people.learn(
        tx,
        [each for mail in sent for each in people.written_to(mail.letter.head, mail.account, mail.fetched.received_at)],
    )
