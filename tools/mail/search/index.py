"""A mail's row in the search index. It is made from the blanked mail, so that no search can probe for a value."""

import json
import re
from collections.abc import Collection, Mapping

from tools.core.privacy.sealing.blanks import blanked
from tools.core.storage.db import AMONG, Reader, Tx
from tools.core.text import fts
from tools.mail import store
from tools.mail.letter import Head, Letter
from tools.mail.triage.sealing import blanked_letter

INDEXED = 200_000
# Of a link only the host is indexed: the rest is mostly tracking.
_PATHS = re.compile(r"https?://([^/\s]+)\S*")

# Subject, sender, recipients and body.
Columns = tuple[str, ...]


def columns(letter: Letter, file_text: str = "") -> Columns:
    head = letter.head
    own = "\n".join([*(each.name for each in head.attachments), letter.text, letter.history])[:INDEXED]
    body = _PATHS.sub(r"\1", f"{own}\n{file_text}")
    recipients = " ".join(map(str, (*head.to, *head.cc)))
    return _with_compounds(head.subject), fts.indexed(str(head.sender)), fts.indexed(recipients), _with_compounds(body)


def _with_compounds(text: str) -> str:
    return f"{fts.indexed(text)}\n{fts.inner_words(text)}"


async def add(tx: Tx, rows: Mapping[int, Columns]) -> None:
    sql = "INSERT INTO mail_index (rowid, subject, sender, recipients, body) VALUES (?, ?, ?, ?, ?)"
    await tx.run_many(sql, [(key, *each) for key, each in rows.items()])


async def renew(tx: Tx, keys: Collection[int]) -> None:
    """From the stored text, with the blanks and the attachments that it has now."""
    if not keys:
        return
    fields = f"key, head, mail_texts.text, history, coalesce(files.text, ''), {store.BLANKS}"
    source = "mail AS m JOIN mail_texts USING (key) LEFT JOIN mail_file_texts AS files USING (key)"
    rows = {}
    for key, head, text, history, file_text, blanks in await tx.all(
        f"SELECT {fields} FROM {source} WHERE key {AMONG}", keys
    ):
        values = json.loads(blanks)
        letter = blanked_letter(Letter(Head.model_validate_json(head), text, history), values)
        rows[key] = columns(letter, blanked(file_text, values))
    await tx.run(f"DELETE FROM mail_index WHERE rowid {AMONG}", keys)
    await add(tx, rows)


async def renew_thread(tx: Tx, thread: str) -> None:
    await renew(tx, [key for (key,) in await tx.all("SELECT key FROM mail WHERE thread = ?", thread)])


async def renew_around(tx: Tx, keys: Collection[int]) -> None:
    """Of the threads that these mails have just joined, the mail in which another's blanks may be missing."""
    threads = f"SELECT thread FROM mail WHERE key {AMONG}"
    sql = f"""SELECT DISTINCT m.key FROM mail AS other INDEXED BY mail_blanked JOIN mail AS m USING (thread)
        WHERE other.blanked AND other.thread IN ({threads}) AND m.key != other.key
            AND (+m.key {AMONG} OR +other.key {AMONG})"""
    await renew(tx, [key for (key,) in await tx.all(sql, keys, keys, keys)])


async def file_texts(db: Reader, mails: Collection[store.Mail]) -> dict[int, str]:
    """By key, the blanked text of their attachments."""
    blanks = {mail.key: mail.blanks for mail in mails if mail.head.attachments}
    if not blanks:
        return {}
    rows = await db.all(f"SELECT key, text FROM mail_file_texts WHERE key {AMONG}", blanks)
    return {key: blanked(text, blanks[key]) for key, text in rows}
