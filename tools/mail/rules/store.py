"""Rules as stored, and the SQL for the mail that no rule may hide."""

import json
from collections.abc import Collection, Sequence

from tools.core.errors import Code, Failure
from tools.core.storage.db import AMONG, Reader, Tx
from tools.core.text.i18n import ntr
from tools.mail import store
from tools.mail.letter import Authentication
from tools.mail.read import views
from tools.mail.rules.rule import Rule, RuleAction
from tools.mail.store import Audience, Mail
from tools.mail.triage import senders, unanswered
from tools.mail.triage.senders import SenderRule

MOST_RULES = 200

_COLUMNS = ("action", "sender", "subject", "thread", "label")
_IS_THIS = " AND ".join(f"{column} = ?" for column in _COLUMNS)

# The mail `later` is someone's first answer to a question of the owner's. Each +: go by the thread.
_AWAITED = f"""EXISTS (
    SELECT 1 FROM mail AS m WHERE m.thread = later.thread AND +m.kind = 'waiting' AND +m.key < later.key
        AND {unanswered.THEIR_ANSWER} AND NOT EXISTS (
            SELECT 1 FROM mail AS earlier WHERE earlier.thread = m.thread AND +earlier.sender = later.sender
                AND +earlier.key > m.key AND +earlier.key < later.key))"""
# All that is or could be an open item, all that the owner is told of at once, and all that they snoozed.
_PROTECTED = f"""(urgent OR bounce OR judged = 'needs_reply' OR deadline IS NOT NULL OR invitation IS NOT NULL
    OR notified_at IS NOT NULL OR ruled IS 'vip' OR asleep_until IS NOT NULL OR {_AWAITED}
    OR sender IN (SELECT address FROM mail_senders WHERE rule = 'vip'))"""


async def standing(db: Reader) -> list[Rule]:
    """Oldest first, and without the marks on senders."""
    rows = await db.all(f"SELECT {', '.join(_COLUMNS)} FROM mail_rules ORDER BY id")
    return [Rule(**dict(row)) for row in rows]


async def marks(db: Reader) -> list[Rule]:
    """The VIPs, and then the muted senders."""
    return [_mark(address, rule) for address, rule in await senders.with_rules(db)]


def _mark(address: str, rule: SenderRule) -> Rule:
    return Rule(action=RuleAction(rule), sender=address, is_mark=True)


async def has(db: Reader, rule: Rule) -> bool:
    if rule.is_mark:
        return await senders.rule_for(db, rule.sender) == SenderRule(rule.action)
    return await db.one(f"SELECT 1 FROM mail_rules WHERE {_IS_THIS}", *_values(rule)) is not None


async def require_room(db: Reader, more: int) -> None:
    if await db.value("SELECT count(*) FROM mail_rules") + more > MOST_RULES:
        sentence = ntr(
            "I keep at most {n} rule. Delete one in /rules first.",
            "I keep at most {n} rules. Delete one in /rules first.",
            MOST_RULES,
        )
        raise Failure(Code.BLOCKED, sentence)


async def add(tx: Tx, rule: Rule) -> Rule | None:
    """Returns the mark whose place it takes, if any."""
    if rule.is_mark:
        before = await senders.rule_for(tx, rule.sender)
        await senders.set_rule(tx, rule.sender, SenderRule(rule.action))
        return _mark(rule.sender, before) if before else None
    await require_room(tx, 1)
    # While there was no rule, nothing has noted new mail as seen. A rule is for what comes after it.
    if not await tx.one("SELECT 1 FROM mail_rules"):
        await tx.run("UPDATE mail SET rules_due = 0 WHERE rules_due AND may_notify")
    await tx.run(f"INSERT OR IGNORE INTO mail_rules ({', '.join(_COLUMNS)}) VALUES (?, ?, ?, ?, ?)", *_values(rule))
    return None


async def remove(tx: Tx, rule: Rule) -> None:
    if not rule.is_mark:
        await tx.run(f"DELETE FROM mail_rules WHERE {_IS_THIS}", *_values(rule))
    elif await has(tx, rule):
        await senders.set_rule(tx, rule.sender, None)


def _values(rule: Rule) -> list[str]:
    return [getattr(rule, column) for column in _COLUMNS]


async def thread_of(db: Reader, rule: Rule) -> str | None:
    """The id that its thread has now. None if it names none, or none of that thread's mail is here."""
    if not rule.thread:
        return None
    thread: str | None = await db.value(store.THREAD_OF, rule.thread, rule.thread)
    return thread


async def sentence(db: Reader, rule: Rule) -> str:
    """For the owner alone, since its thread may be sealed by now."""
    thread = await thread_of(db, rule)
    first = await store.select_heads(db, Audience.OWNER, "thread = ? ORDER BY key LIMIT 1", thread) if thread else []
    return rule.sentence(views.subject_of(first[0], 60) if first else "")


async def matches(db: Reader, rule: Rule, mails: Sequence[Mail]) -> list[Mail]:
    """Only a verified sender whom nothing puts in doubt gains attention."""
    thread = await thread_of(db, rule)
    found = [mail for mail in mails if (not rule.thread or mail.thread == thread) and rule.fits(mail.head)]
    if rule.action == RuleAction.VIP:
        return [mail for mail in found if mail.head.authentication == Authentication.PASS and not mail.suspicion]
    return found


async def protected_among(db: Reader, keys: Collection[int]) -> set[int]:
    sql = f"SELECT key FROM mail AS later WHERE key {AMONG} AND {_PROTECTED}"
    return {key for (key,) in await db.all(sql, json.dumps(list(keys)))}


async def note_ruled(tx: Tx, keys: Collection[int], action: RuleAction) -> None:
    """The first that a mail gets stays."""
    await tx.run(f"UPDATE mail SET ruled = coalesce(ruled, ?) WHERE key {AMONG}", action, json.dumps(list(keys)))
    await senders.rank(tx, keys)


async def unmute(tx: Tx, mail_ids: Collection[str]) -> None:
    sql = "UPDATE mail SET ruled = NULL WHERE id IN (SELECT value FROM json_each(?)) RETURNING key"
    await senders.rank(tx, [key for (key,) in await tx.all(sql, json.dumps(list(mail_ids)))])
