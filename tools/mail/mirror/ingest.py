"""From a fetched message to its stored rows: the same steps for every provider, and however the message was found."""

import hashlib
from collections.abc import Container, Sequence
from dataclasses import dataclass
from datetime import datetime
from zoneinfo import ZoneInfo

from tools.core.errors import invalid
from tools.core.ids import fingerprint
from tools.core.privacy.sealing.assessment import Assessment
from tools.core.storage.db import Tx
from tools.core.text.i18n import tr
from tools.mail import store
from tools.mail.content import mime
from tools.mail.letter import Authentication, Head, Letter
from tools.mail.provider import TOO_LARGE, Fetched, Folder, Place
from tools.mail.search import index
from tools.mail.store import Verdict
from tools.mail.triage import files, rules, sealing
from tools.mail.triage.invitations import InvitationState
from tools.mail.triage.rules import Judgement, MailKind

# How often fetching a mail again for its attachments may fail. With the waits between them, most of a day.
FILE_TRIES = 20


@dataclass(frozen=True)
class Prepared:
    """All that can be worked out without the database. It no longer holds the message's bytes."""

    id: str
    # The mailbox's address.
    account: str
    place: Place
    fetched: Fetched
    letter: Letter
    verdict: Verdict
    judgement: Judgement
    index: index.Columns
    own: bool
    # What the sealing rules made of it.
    found: Assessment

    @property
    def teaches(self) -> bool:
        """Whether its recipients become known people. Nothing is learnt from a mail that also came in."""
        return self.own and self.place.folder == Folder.SENT


def id_of(account: str, identity: bytes) -> str:
    return f"m_{hashlib.sha256(account.encode() + identity).hexdigest()[:14]}"


@dataclass(frozen=True)
class Ingest:
    """What is the same for all mail of one mailbox."""

    # The mailbox's address.
    account: str
    # The id with which its server signs Authentication-Results. None for bytes that no provider handed over.
    authority: str | None
    zone: ZoneInfo
    # No model checks mail.
    rules_suffice: bool
    # The owner's other addresses.
    aliases: tuple[str, ...] = ()

    def prepare(self, fetched: Fetched) -> Prepared:
        """For the reader process. It raises a `Failure` if the mail cannot be read."""
        if fetched.oversized:
            raise invalid(tr(TOO_LARGE))
        letter = mime.parse(fetched.raw, self.authority)
        verdict = Verdict.UNCHECKED
        found = sealing.assess_letter(letter)
        if found.seals(has_checker=not self.rules_suffice):
            verdict = Verdict.SEALED
        elif self.rules_suffice:
            verdict = Verdict.OPEN
        own = fetched.is_own(letter.head)
        day = fetched.received_at.astimezone(self.zone).date()
        judgement = rules.by_rules(letter, own=own, owner=self.account, day=day, aliases=self.aliases)
        return self._prepared(fetched, letter, verdict, judgement, found)

    def unreadable(self, fetched: Fetched, head: Head, why: str) -> Prepared:
        return self._prepared(fetched, Letter(head), Verdict.SKIPPED, Judgement(MailKind.FYI, why), Assessment())

    def _prepared(
        self, fetched: Fetched, letter: Letter, verdict: Verdict, judgement: Judgement, found: Assessment
    ) -> Prepared:
        head = letter.head
        # By its bytes and not its Message-ID, which anyone can copy from a mail that has passed.
        identity = fetched.raw
        if fetched.is_own(head) and head.marker:
            identity = head.marker.encode()
        return Prepared(
            id=id_of(self.account, identity),
            account=self.account,
            place=fetched.place,
            fetched=Fetched(fetched.place, fetched.received_at, b"", thread=fetched.thread),
            letter=Letter(head, letter.text, letter.history, structured=letter.structured),
            verdict=verdict,
            judgement=judgement,
            index=index.columns(sealing.blanked_letter(letter, found.suspects)),
            own=fetched.is_own(head),
            found=found,
        )


async def keep(tx: Tx, mails: Sequence[Prepared], quiet: Container[str]) -> list[int]:
    """Store them and return their keys. Of those whose ref is in `quiet`, the owner is not told.

    It takes a few statements for all of them, since each is a trip to the database's thread.
    """
    if not mails:
        return []
    ids = [mail.id for mail in mails]
    keys_of = "SELECT id, key FROM mail WHERE id IN (SELECT value FROM json_each(?))"
    seen = {mail_id for mail_id, _ in await tx.all(keys_of, ids)}
    new = []
    again = []
    for mail in mails:
        if mail.id in seen:
            again.append(mail)
        else:
            new.append(mail)
        seen.add(mail.id)
    await _insert(tx, new, quiet)
    for mail in again:
        await _meet_again(tx, mail)

    keys = {row["id"]: row["key"] for row in await tx.all(keys_of, ids)}
    by_key = {keys[mail.id]: mail for mail in mails}
    texts = [
        (key, mail.letter.head.model_dump_json(exclude_defaults=True), mail.letter.text, mail.letter.history)
        for key, mail in by_key.items()
    ]
    await tx.run_many("INSERT INTO mail_texts VALUES (?, ?, ?, ?)", texts)
    await store.add_blanks(tx, {key: mail.found.suspects for key, mail in by_key.items()})
    await index.add(tx, {key: mail.index for key, mail in by_key.items()})
    # Spam stays alone, or it could close a thread by naming it.
    threaded = [(keys[mail.id], _thread_names(mail)) for mail in mails if mail.place.folder != Folder.SPAM]
    await store.join_threads(tx, threaded)
    await index.renew(tx, {keys[mail.id] for mail in again})
    await index.renew_around(tx, by_key)
    return [keys[mail.id] for mail in mails]


def _thread_names(mail: Prepared) -> list[str]:
    """A Message-ID is the same in every mailbox, so a thread and its seal reach across them."""
    head = mail.letter.head
    thread = mail.fetched.thread
    itself = head.message_id or f"words:{fingerprint([head.sender.address, head.subject, mail.letter.text])}"
    return list(filter(None, (itself, *head.references, thread and f"{mail.account} provider:{thread}")))


async def _meet_again(tx: Tx, mail: Prepared) -> None:
    """One that is known already keeps its verdict, and is not told again."""
    key = await tx.value(
        "UPDATE mail SET own = own OR ?, sender = ?, provider_thread = coalesce(?, provider_thread),"
        " files_due = iif(EXISTS (SELECT 1 FROM mail_file_texts WHERE key = mail.key), 0, ?)"
        " WHERE id = ? RETURNING key",
        mail.own,
        mail.letter.head.sender.address,
        mail.fetched.thread,
        _file_tries(mail),
        mail.id,
    )
    await tx.run("DELETE FROM mail_texts WHERE key = ?", key)
    if mail.found.sure:
        await store.seal(tx, mail.id)


def _file_tries(mail: Prepared) -> int:
    return FILE_TRIES if files.searchable(mail.letter.head) else 0


async def _insert(tx: Tx, mails: Sequence[Prepared], quiet: Container[str]) -> None:
    if not mails:
        return
    rows = [_row(mail, tx.now, quietly=mail.place.ref in quiet) for mail in mails]
    free = f"(SELECT coalesce(max(key) + 1, ?1) FROM mail WHERE key >= ?1 AND key < ?1 + {store.KEYS_A_SECOND})"
    sql = f"INSERT INTO mail (key, {', '.join(rows[0])}) VALUES ({free}{', ?' * len(rows[0])})"
    firsts = [store.key_at(mail.fetched.received_at) for mail in mails]
    await tx.run_many(sql, [(first, *row.values()) for first, row in zip(firsts, rows, strict=True)])


def _row(mail: Prepared, now: datetime, *, quietly: bool) -> dict[str, object]:
    head = mail.letter.head
    received_at = mail.fetched.received_at
    judgement = mail.judgement
    return {
        "id": mail.id,
        "account": mail.account,
        "thread": f"t{mail.id[1:]}",
        "provider_thread": mail.fetched.thread,
        "received_at": received_at,
        "sender": head.sender.address,
        "own": mail.own,
        "automatic": head.automatic,
        "authentic": head.authentication == Authentication.PASS,
        "verdict": mail.verdict,
        "judged": judgement.kind,
        "reason": judgement.reason,
        "deadline": judgement.deadline,
        "structured": mail.letter.structured,
        "files_due": _file_tries(mail),
        "considered": quietly,
        "may_notify": not (quietly or mail.own),
        "urgent": judgement.urgent,
        "aside": judgement.aside,
        # Until the daily pruning has seen that it is closed. What a search finds of old mail is never open.
        "kept": now - received_at <= store.WINDOW,
        "bounce": head.bounce is not None and not mail.own,
        "invitation": InvitationState.OPEN if head.invitation and not (mail.own or head.invitation.cancels) else None,
    }
