"""Mail as stored, and who may load it.

In mail's SQL, `+column` keeps SQLite from using that column's index. The indexes on folder, kind and verdict each
match most rows, so a query is far quicker by its key, id or thread. Each hint says which index should lead instead.
"""

import json
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from enum import StrEnum
from zoneinfo import ZoneInfo

from tools.core.errors import Code, Failure
from tools.core.jobs import scheduler
from tools.core.open_items.item import Standing
from tools.core.storage.db import Reader, Row, Tx, instant, optional_instant
from tools.core.text.i18n import tr, translated
from tools.core.time.times import parse_until
from tools.mail.letter import Authentication, Head, Letter
from tools.mail.provider import Folder
from tools.mail.triage import sealing, senders
from tools.mail.triage.rules import MailKind
from tools.people import likeness
from tools.people.known import Doubt, Suspicion

WINDOW = timedelta(days=30)
# Mail as new as this is checked without being asked for.
RECENT = timedelta(days=7)
# Mail that is older than this is not pushed.
PUSHED_WITHIN = timedelta(days=1)
KEYS_A_SECOND = 2**20
# The job that falls due whenever mail may have become readable.
READABLE = "mail.readable"
# The job that reads the attachments of readable mail for the search index.
INDEX_JOB = "mail.index"
# The job that runs the owner's rules on new mail.
RULES_JOB = "mail.run_rules"
# What is blanked in the mail `m`, as a JSON list: the suspect values of its whole thread, unless the owner unsealed it.
BLANKS = """(
    SELECT json_group_array(DISTINCT value) FROM mail AS other INDEXED BY mail_blanked JOIN mail_blanks USING (key)
    WHERE other.thread = m.thread AND other.blanked AND NOT (m.by_owner AND m.verdict = 'open')
        AND NOT (other.by_owner AND other.verdict = 'open')
)"""
# The thread of a mail, by its id or else by its name in `mail_threads`, which outlasts the mail.
THREAD_OF = "SELECT thread FROM mail WHERE id = ? UNION SELECT thread FROM mail_threads WHERE name = ?"


# SQL for whether more than one mailbox is mirrored.
SEVERAL = "(SELECT count(*) > 1 FROM mail_accounts WHERE address != '')"
_DERIVED = f"{senders.KNOWN} AS known, {BLANKS} AS blanks, {SEVERAL} AS among_several"


# SQL for the mail with the id ?1, and its copies in other mailboxes.
WITH_COPIES = "(id = ?1 OR copies = (SELECT copies FROM mail WHERE id = ?1))"


class Verdict(StrEnum):
    UNCHECKED = "unchecked"
    OPEN = "open"
    SEALED = "sealed"
    # Too large or unreadable: there is no text to check.
    SKIPPED = "skipped"


class Audience(StrEnum):
    """Whom a query serves, as the table or view that it reads."""

    MODEL = "readable_mail"
    OWNER = "mail"


@dataclass(frozen=True)
class Mail:
    key: int
    id: str
    # The address of the mailbox that holds it.
    account: str
    thread: str
    provider_thread: str | None
    received_at: datetime
    # It is or was in Sent. A From header alone proves nothing.
    own: bool
    folder: Folder
    unread: bool
    verdict: Verdict
    kind: MailKind
    # The small model's line, or else a sentence of ours in English, on its kind or on why it could not be read.
    reason: str
    deadline: str | None
    letter: Letter
    # The small model's line on what it wants. Empty if no model has read it.
    summary: str = ""
    # The owner has written to its sender, or made them a VIP.
    known: bool = False
    suspicion: Suspicion | None = None
    # It is new mail that neither a notice nor a digest of an earlier release has told of.
    untold: bool = False
    # The values that no model gets and no forward carries. In mail that was loaded for a model, they are gone already.
    blanks: tuple[str, ...] = ()
    # Other mailboxes are linked too, so the owner needs to be told which one holds it.
    among_several: bool = False
    # Until when it is snoozed.
    asleep_until: datetime | None = None
    # It holds an invitation that is neither answered nor past.
    invites: bool = False

    def blanked(self) -> "Mail":
        if not self.blanks:
            return self
        return replace(self, letter=sealing.blanked_letter(self.letter, self.blanks))

    def due_at(self, zone: ZoneInfo) -> datetime | None:
        """A deadline without a time lasts all of its day."""
        if self.deadline is None:
            return None
        return parse_until(self.deadline, zone)

    @property
    def shown_reason(self) -> str:
        """In the owner's language."""
        if not self.reason:
            return ""
        return translated(self.reason)

    @property
    def trusted(self) -> bool:
        return self.known and self.head.authentication == Authentication.PASS

    @property
    def standing(self) -> Standing:
        if self.suspicion:
            return Standing.DOUBTED
        if self.trusted:
            return Standing.TRUSTED
        if self.known:
            return Standing.UNVERIFIED
        return Standing.STRANGER

    @property
    def party(self) -> str:
        """Whom a cap counts it for. A forgery uses up nothing of the real person's."""
        address = self.head.sender.address
        if self.suspicion:
            return f"doubted {likeness.party(address)}"
        if self.known:
            return address
        return likeness.party(address)

    @property
    def head(self) -> Head:
        return self.letter.head


def key_at(moment: datetime) -> int:
    """The lowest key of a mail received then."""
    return int(moment.timestamp()) * KEYS_A_SECOND


def gone() -> Failure:
    return Failure(Code.NOT_FOUND, tr("There is no such mail."))


async def withheld_among(db: Reader, ids: Collection[str]) -> set[str]:
    """Those that are sealed, or in a sealed thread."""
    sql = "SELECT item FROM withheld WHERE item IN (SELECT value FROM json_each(?))"
    return {mail_id for (mail_id,) in await db.all(sql, json.dumps(list(ids)))}


async def secret_among(db: Reader, ids: Collection[str]) -> set[str]:
    """Of the withheld, those that are sealed, could quote a sealed mail, or are in a thread that the owner sealed."""
    # +sealed.key: go by the thread.
    sealed = "sealed.thread = m.thread AND sealed.verdict = 'sealed' AND (+sealed.key <= m.key OR sealed.by_owner)"
    among = "SELECT id FROM mail AS m WHERE id IN (SELECT value FROM json_each(?))"
    sql = f"{among} AND EXISTS (SELECT 1 FROM mail AS sealed WHERE {sealed})"
    return {mail_id for (mail_id,) in await db.all(sql, json.dumps(list(await withheld_among(db, ids))))}


async def is_withheld(db: Reader, mail_id: str) -> bool:
    return bool(await withheld_among(db, [mail_id]))


async def select(db: Reader, audience: Audience, condition: str, *values: object) -> list[Mail]:
    # +folder: the caller's condition picks the index.
    source = f"{audience} AS m JOIN mail_texts USING (key) WHERE +folder IS NOT NULL"
    return _for(audience, await db.all(f"SELECT *, {_DERIVED} FROM {source} AND {condition}", *values))


async def select_heads(db: Reader, audience: Audience, condition: str, *values: object) -> list[Mail]:
    """As `select`, without the texts, for lists that have no limit."""
    source = f"{audience} AS m JOIN mail_texts USING (key) WHERE +folder IS NOT NULL"
    columns = f"m.*, head, '' AS text, '' AS history, {_DERIVED}"
    return _for(audience, await db.all(f"SELECT {columns} FROM {source} AND {condition}", *values))


def _for(audience: Audience, rows: Iterable[Row]) -> list[Mail]:
    """The one place where a model's mail loses its suspect values."""
    if audience == Audience.OWNER:
        return [_mail(row) for row in rows]
    return [_mail(row).blanked() for row in rows]


async def load(db: Reader, audience: Audience, mail_id: str) -> Mail:
    if found := await select(db, audience, "id = ?", mail_id):
        return found[0]
    raise gone()


async def load_all(db: Reader, audience: Audience, keys: Sequence[int]) -> list[Mail]:
    found = await select(db, audience, "key IN (SELECT value FROM json_each(?))", json.dumps(list(keys)))
    return sorted(found, key=lambda mail: keys.index(mail.key))


def once_among(mailboxes: Collection[str] | None) -> tuple[str, list[object]]:
    """SQL and its values for the mail `m` being in one of these mailboxes, and no copy of other mail that is."""
    if mailboxes is None:
        return "m.copy_of IS NULL", []
    among = "IN (SELECT value FROM json_each(?))"
    # Of those, the copy that stands for all, or else the first.
    first = f"""SELECT key FROM mail AS copy WHERE copy.copies = m.copies AND copy.account {among}
        AND +copy.folder != 'spam' ORDER BY copy.copy_of IS NOT NULL, copy.key LIMIT 1"""
    listed = json.dumps(list(mailboxes))
    return f"m.account {among} AND (m.copies IS NULL OR m.key = ({first}))", [listed, listed]


async def with_copies(db: Reader, mail: Mail) -> list[Mail]:
    """It, and then the same mail in the other mailboxes."""
    copies = "copies = (SELECT copies FROM mail WHERE key = ?1) AND key != ?1 AND +folder != 'spam'"
    return [mail, *await select_heads(db, Audience.OWNER, copies, mail.key)]


async def thread_keys(db: Reader, audience: Audience, mail: Mail, mailboxes: Collection[str] | None) -> list[int]:
    """Of the rest of its thread, newest first."""
    once, values = once_among(mailboxes)
    itself = "SELECT key FROM mail WHERE key = ? OR copies = (SELECT copies FROM mail WHERE key = ?)"
    # +folder: go by the thread.
    rest = f"thread = ? AND +folder != 'spam' AND key NOT IN ({itself}) AND {once}"
    rows = await db.all(
        f"SELECT key FROM {audience} AS m WHERE {rest} ORDER BY key DESC", mail.thread, mail.key, mail.key, *values
    )
    return [key for (key,) in rows]


async def note_readable(tx: Tx) -> None:
    await scheduler.put(tx, READABLE, "", tx.now)
    if await tx.one("SELECT 1 FROM readable_mail WHERE files_due"):
        await scheduler.put(tx, INDEX_JOB, "", tx.now)
    if await tx.one("SELECT 1 FROM mail_rules LIMIT 1"):
        await scheduler.put(tx, RULES_JOB, "", tx.now)


async def add_blanks(tx: Tx, suspects: Mapping[int, Sequence[str]]) -> None:
    """By key. The caller has the threads of these mails indexed anew."""
    rows = [(key, value) for key, values in suspects.items() for value in values]
    if rows:
        await tx.run_many("INSERT OR IGNORE INTO mail_blanks VALUES (?, ?)", rows)
        await tx.run_many("UPDATE mail SET blanked = 1 WHERE key = ?", {(key,) for key, _ in rows})


async def seal(tx: Tx, mail_id: str) -> None:
    """Rules and the small model can seal, but not against the owner's word."""
    await tx.run("UPDATE mail SET verdict = 'sealed' WHERE id = ? AND NOT by_owner", mail_id)


async def decide(tx: Tx, mail_id: str, verdict: Verdict) -> None:
    sql = f"UPDATE mail SET verdict = ?2, by_owner = 1 WHERE {WITH_COPIES} AND +verdict != 'skipped'"
    await tx.run(sql, mail_id, verdict)
    if verdict == Verdict.OPEN:
        await note_readable(tx)


async def join_threads(tx: Tx, mails: Sequence[tuple[int, Sequence[str]]]) -> None:
    """Each is a key and its names. Mail that shares any name is one thread, in whichever order it is taken in."""
    among = "IN (SELECT value FROM json_each(?))"
    all_names = json.dumps([name for _, names in mails for name in names])
    rows = await tx.all(f"SELECT * FROM mail_threads WHERE name {among}", all_names)
    by_name = {row["name"]: row["thread"] for row in rows}
    rows = await tx.all(f"SELECT key, thread FROM mail WHERE key {among}", json.dumps([key for key, _ in mails]))
    by_key = {row["key"]: row["thread"] for row in rows}

    merged_into: dict[str, str] = {}

    def current(thread: str) -> str:
        while thread in merged_into:
            thread = merged_into[thread]
        return thread

    for key, names in mails:
        threads = [*(by_name[name] for name in names if name in by_name), by_key[key]]
        kept, *merged = dict.fromkeys(map(current, threads))
        merged_into |= dict.fromkeys(merged, kept)
        by_name |= dict.fromkeys(names, kept)

    renamed = [(current(thread), thread) for thread in merged_into]
    for table in ("mail", "mail_threads"):
        await tx.run_many(f"UPDATE {table} SET thread = ? WHERE thread = ?", renamed)
    named = [(name, current(thread)) for name, thread in by_name.items()]
    await tx.run_many("INSERT OR IGNORE INTO mail_threads VALUES (?, ?)", named)


async def erase_placeless(tx: Tx, account: int, before: datetime) -> None:
    """Erase mail that is nowhere any more. Of one that is withheld or that the owner ruled on, the verdict stays.

    The mail of other accounts is left alone, since they may be fetching theirs anew.
    """
    others = "SELECT address FROM mail_accounts WHERE id != ? AND address != ''"
    placeless = f"folder IS NULL AND key < ? AND account NOT IN ({others})"
    values = key_at(before), account
    keys = f"SELECT key FROM mail WHERE {placeless}"
    for table in ("mail_texts", "mail_file_texts"):
        await tx.run(f"DELETE FROM {table} WHERE key IN ({keys})", *values)
    # Its blanks stay for as long as a mail that may quote it does.
    quoted = "EXISTS (SELECT 1 FROM mail AS other JOIN mail_texts USING (key) WHERE other.thread = mail.thread)"
    await tx.run(f"DELETE FROM mail_blanks WHERE key IN ({keys} AND NOT {quoted})", *values)
    kept = f"by_owner OR (blanked AND {quoted}) OR EXISTS (SELECT 1 FROM withheld WHERE item = mail.id)"
    await tx.run(f"DELETE FROM mail WHERE {placeless} AND NOT ({kept})", *values)
    emptied = "sender = '', reason = '', summary = '', resembles = '', delivers = ''"
    await tx.run(f"UPDATE mail SET {emptied} WHERE {placeless}", *values)
    await tx.run("DELETE FROM mail_threads WHERE NOT EXISTS (SELECT 1 FROM mail WHERE thread = mail_threads.thread)")


def _mail(row: Row) -> Mail:
    return Mail(
        key=row["key"],
        id=row["id"],
        account=row["account"],
        thread=row["thread"],
        provider_thread=row["provider_thread"],
        received_at=instant(row["received_at"]),
        own=bool(row["own"]),
        folder=Folder(row["folder"]),
        unread=bool(row["unread"]),
        verdict=Verdict(row["verdict"]),
        kind=MailKind(row["kind"]),
        reason=row["reason"],
        deadline=row["deadline"],
        letter=Letter(Head.model_validate_json(row["head"]), row["text"], row["history"]),
        summary=row["summary"],
        known=bool(row["known"]),
        suspicion=Suspicion(Doubt(row["doubt"]), row["resembles"]) if row["doubt"] else None,
        untold=row["may_notify"] and row["notified_at"] is None and not row["digested"],
        blanks=tuple(json.loads(row["blanks"])),
        among_several=bool(row["among_several"]),
        asleep_until=optional_instant(row["asleep_until"]),
        invites=row["invitation"] not in (None, "settled"),
    )
