"""Mail's part in search by meaning. Its texts come through `Audience.MODEL`, so they are readable and blanked."""

import re
from collections.abc import Collection, Sequence

from tools.core.meaning.embedder import MOST_CHARACTERS
from tools.core.storage.db import AMONG, Reader, Tx
from tools.mail import store
from tools.mail.letter import Letter
from tools.mail.store import Audience
from tools.mail.triage.model_check import CHECKABLE

# For the model. It depends on no mail, so it says nothing of what is hidden.
HINT = {"hint": "Older mail may be found only by its exact words, sender or date. If nothing fits, try those."}

_LINK = re.compile(r"https?://\S+")
_LACKING = """SELECT key FROM readable_mail AS m WHERE key IN (SELECT key FROM mail EXCEPT SELECT key FROM mail_vectors)
    ORDER BY key DESC"""


class MailCorpus:
    async def lacking(self, db: Reader) -> list[int]:
        return [key for (key,) in await db.all(_LACKING)]

    async def texts(self, db: Reader, keys: Sequence[int]) -> dict[int, str]:
        mails = await store.select(db, Audience.MODEL, "key IN (SELECT value FROM json_each(?))", keys)
        return {mail.key: _opening(mail.letter) for mail in mails}

    async def keep(self, tx: Tx, key: int, vector: bytes) -> None:
        await tx.run("INSERT OR REPLACE INTO mail_vectors VALUES (?, ?)", key, vector)

    async def erase(self, tx: Tx) -> None:
        await tx.run("DELETE FROM mail_vectors")


async def blanks_of_readable(db: Reader, ids: Collection[str]) -> dict[str, str]:
    """By id. While this stays the same, what a model may read of these mails does."""
    sql = f"SELECT id, {store.BLANKS} AS blanks FROM readable_mail AS m WHERE id {AMONG}"
    return {row["id"]: row["blanks"] for row in await db.all(sql, ids)}


async def any_unchecked(db: Reader, mailboxes: Collection[str] | None) -> bool:
    """Such mail has no vector. This serves the owner, and no model."""
    once, values = store.once_among(mailboxes)
    return await db.one(f"SELECT 1 FROM mail AS m WHERE {CHECKABLE} AND {once} LIMIT 1", *values) is not None


def _opening(letter: Letter) -> str:
    """Links would use up what the model reads. A forward with no words of its own is about what it quotes."""
    words = _LINK.sub("", letter.text or letter.history)
    return f"{letter.head.subject}\n{words}"[:MOST_CHARACTERS]
