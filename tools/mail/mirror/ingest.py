"""From a fetched message to its stored rows: the same steps for every provider, and however the message was found."""

import hashlib
import re
from dataclasses import dataclass
from zoneinfo import ZoneInfo

from tools.core.errors import invalid
from tools.core.storage.db import Tx
from tools.core.text import fts
from tools.core.text.i18n import tr
from tools.mail import store
from tools.mail.content import mime
from tools.mail.letter import Authentication, Head, Letter
from tools.mail.provider import LARGEST_MAIL, Fetched, Folder, Place
from tools.mail.store import Verdict
from tools.mail.triage import rules, sealing
from tools.mail.triage.invitations import InvitationState
from tools.mail.triage.rules import Judgement, MailKind

INDEXED = 200_000
# Of a link only the host is indexed: the rest is mostly tracking.
_PATHS = re.compile(r"https?://([^/\s]+)\S*")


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
    index: tuple[str, ...]

    @property
    def own(self) -> bool:
        return self.place.folder == Folder.SENT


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

    def prepare(self, fetched: Fetched) -> Prepared:
        """For the reader process. It raises a `Failure` if the mail cannot be read."""
        if fetched.oversized:
            raise invalid(tr("It is over {size} MB, too large for me to read.", size=LARGEST_MAIL // 10**6))
        letter = mime.parse(fetched.raw, self.authority)
        verdict = Verdict.UNCHECKED
        if sealing.should_seal(letter):
            verdict = Verdict.SEALED
        elif self.rules_suffice:
            verdict = Verdict.OPEN
        own = fetched.place.folder == Folder.SENT
        day = fetched.received_at.astimezone(self.zone).date()
        return self._prepared(fetched, letter, verdict, rules.by_rules(letter, own=own, owner=self.account, day=day))

    def unreadable(self, fetched: Fetched, head: Head, why: str) -> Prepared:
        return self._prepared(fetched, Letter(head), Verdict.SKIPPED, Judgement(MailKind.FYI, why))

    def _prepared(self, fetched: Fetched, letter: Letter, verdict: Verdict, judgement: Judgement) -> Prepared:
        head = letter.head
        # By its bytes and not its Message-ID, which anyone can copy from a mail that has passed.
        identity = fetched.raw
        if fetched.place.folder == Folder.SENT and head.marker:
            identity = head.marker.encode()
        body = "\n".join([*(each.name for each in head.attachments), letter.text, letter.history])[:INDEXED]
        columns = head.subject, str(head.sender), " ".join(map(str, (*head.to, *head.cc))), _PATHS.sub(r"\1", body)
        return Prepared(
            id=id_of(self.account, identity),
            account=self.account,
            place=fetched.place,
            fetched=Fetched(fetched.place, fetched.received_at, b"", thread=fetched.thread),
            letter=Letter(head, letter.text, letter.history, structured=letter.structured),
            verdict=verdict,
            judgement=judgement,
            index=tuple(map(fts.indexed, columns)),
        )


async def keep(tx: Tx, mail: Prepared, *, quietly: bool) -> int:
    """Store it and return its key. One that is known already keeps its verdict, and is not told again."""
    head = mail.letter.head
    thread = mail.fetched.thread
    key: int | None = await tx.value(
        "UPDATE mail SET own = own OR ?, sender = ?, provider_thread = coalesce(?, provider_thread)"
        " WHERE id = ? RETURNING key",
        mail.own,
        head.sender.address,
        thread,
        mail.id,
    )
    if key is None:
        key = await _insert(tx, mail, quietly)
    else:
        await tx.run("DELETE FROM mail_texts WHERE key = ?", key)
        if mail.verdict == Verdict.SEALED:
            await store.seal(tx, mail.id)
    texts = head.model_dump_json(exclude_defaults=True), mail.letter.text, mail.letter.history
    await tx.run("INSERT INTO mail_texts VALUES (?, ?, ?, ?)", key, *texts)
    await tx.run(
        "INSERT INTO mail_index (rowid, subject, sender, recipients, body) VALUES (?, ?, ?, ?, ?)", key, *mail.index
    )
    # Spam stays alone, or it could close a thread by naming it.
    if mail.place.folder != Folder.SPAM:
        names = filter(None, (head.message_id, *head.references, thread and f"provider:{thread}"))
        await store.join_thread(tx, key, [f"{mail.account} {name}" for name in names])

    return key


async def _insert(tx: Tx, mail: Prepared, quietly: bool) -> int:
    head = mail.letter.head
    received_at = mail.fetched.received_at
    judgement = mail.judgement
    row = {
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
        "considered": quietly,
        "may_notify": not (quietly or mail.own),
        "aside": judgement.aside,
        # Until the daily pruning has seen that it is closed. What a search finds of old mail is never open.
        "kept": tx.now - received_at <= store.WINDOW,
        "bounce": head.bounce is not None and not mail.own,
        "invitation": InvitationState.OPEN if head.invitation and not mail.own else None,
    }
    first = store.key_at(received_at)
    free = "(SELECT coalesce(max(key) + 1, ?) FROM mail WHERE key >= ? AND key < ?)"
    sql = f"INSERT INTO mail (key, {', '.join(row)}) VALUES ({free}{', ?' * len(row)}) RETURNING key"
    return int(await tx.value(sql, first, first, first + store.KEYS_A_SECOND, *row.values()))
