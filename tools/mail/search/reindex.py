"""Mail that an earlier release has stored goes through today's sealing rules, and into the index anew."""

from functools import partial

from tools.core.privacy.sealing.assessment import Assessment
from tools.core.reader.process import Reading
from tools.core.reader.safe_reader import SafeReader
from tools.core.storage.db import Database
from tools.mail import store
from tools.mail.letter import Head, Letter
from tools.mail.search import index
from tools.mail.triage.sealing import assess_letter

AT_ONCE = 50

_NEWEST = """SELECT key, id, head, text, history FROM mail_to_reindex JOIN mail USING (key) JOIN mail_texts USING (key)
    ORDER BY key DESC LIMIT ?"""


async def catch_up(db: Database, reader: SafeReader) -> None:
    """It has been judged before, so what the rules are only unsure of is blanked, and stays readable."""
    while rows := await db.read.all(_NEWEST, AT_ONCE):
        letters = [Letter(Head.model_validate_json(row["head"]), row["text"], row["history"]) for row in rows]
        readings = [Reading(partial(assess_letter, letter), letter.text.encode()) for letter in letters]
        results = await reader.read_each(readings, bulk=True)
        keys = [row["key"] for row in rows]
        async with db.write() as tx:
            for row, found in zip(rows, results, strict=True):
                if not await tx.one("DELETE FROM mail_to_reindex WHERE key = ? RETURNING 1", row["key"]):
                    continue  # It was erased meanwhile.
                if isinstance(found, Assessment) and not found.sure:
                    await store.add_blanks(tx, {row["key"]: found.suspects})
                else:
                    await store.seal(tx, row["id"])
            await index.renew(tx, keys)
            await index.renew_around(tx, keys)
