"""What rules did, as one line with one Undo."""

import json
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from datetime import datetime

from tools.core.actions import proposals
from tools.core.actions.proposals import Step
from tools.core.outbox.message import Action, Button
from tools.core.storage.db import Reader, Tx
from tools.core.text.i18n import ntr, tr
from tools.core.tool import Planned
from tools.mail.provider import TidyAction
from tools.mail.tidy.change import Tidy

# The first and the last of a run of rows in `mail_rule_acts`.
Acts = tuple[int, int]

_MOST_SENDERS = 2
_COUNTS: dict[TidyAction, Callable[[int], str]] = {
    # Translators: this and the next three count mails, in a list after "By your rules:".
    TidyAction.ARCHIVE: lambda number: ntr("{n} archived", "{n} archived", number),
    TidyAction.LABEL: lambda number: ntr("{n} labelled", "{n} labelled", number),
    TidyAction.READ: lambda number: ntr("{n} marked read", "{n} marked read", number),
}
_BETWEEN = "id BETWEEN ? AND ?"


class UndoRules(Action):
    action = "mail.rules_undo"
    acts: Acts


@dataclass(frozen=True)
class Line:
    text: str
    # The Undo, if there is anything to take back.
    buttons: list[Button]


async def note_proposal(tx: Tx, proposal: str) -> None:
    await tx.run("INSERT INTO mail_rule_acts (at, proposal) VALUES (?, ?)", tx.now, proposal)


async def note_muted(tx: Tx, mail_id: str) -> None:
    await tx.run("INSERT INTO mail_rule_acts (at, muted) VALUES (?, ?)", tx.now, mail_id)


async def untold(db: Reader) -> Acts | None:
    """Up to the first that is still under way."""
    under_way = """SELECT min(act.id) FROM mail_rule_acts AS act JOIN proposals ON proposals.id = proposal
        WHERE NOT told AND state IN ('approved', 'running')"""
    sql = f"SELECT min(id), max(id) FROM mail_rule_acts WHERE NOT told AND id < coalesce(({under_way}), id + 1)"
    [(first, last)] = await db.all(sql)
    if first is None:
        return None
    return first, last


async def note_told(tx: Tx, acts: Acts) -> None:
    await tx.run(f"UPDATE mail_rule_acts SET told = 1 WHERE {_BETWEEN}", *acts)


async def prune(tx: Tx, before: datetime) -> None:
    await tx.run("DELETE FROM mail_rule_acts WHERE at <= ?", before)


async def line(db: Reader, acts: Acts | None) -> Line | None:
    """None if they changed nothing, or were undone."""
    if acts is None:
        return None
    steps, muted = await _load(db, acts)
    done = [Tidy.model_validate(step.planned.change) for step in steps if step.outcome and step.outcome.undo]
    parts = []
    for action, counted in _COUNTS.items():
        if mail_ids := {change.mail for change in done if change.tidying.action == action}:
            parts.append(counted(await _without_copies(db, mail_ids)))
    if muted:
        parts.append(ntr("{n} muted", "{n} muted", await _without_copies(db, muted)))

    sentences = []
    buttons = []
    if parts:
        sentences.append(tr("🧹 By your rules: {counts}", counts=", ".join(parts)) + _senders(done))
        buttons.append(UndoRules(acts=acts).button(tr("Undo")))
    if failed := [step for step in steps if step.outcome is None]:
        number = len({step.planned.change["mail"] for step in failed})
        reason = failed[0].reason or tr("It may or may not have been done.")
        sentences.append(
            ntr("⚠️ A rule failed on {n} mail. {reason}", "⚠️ Rules failed on {n} mails. {reason}", number, reason=reason)
        )
    if not sentences:
        return None
    return Line(" ".join(sentences), buttons)


def _senders(changes: Sequence[Tidy]) -> str:
    names = [name for name, _ in Counter(change.sender_name for change in changes).most_common()]
    if not names:
        return ""
    if len(names) > _MOST_SENDERS:
        names[_MOST_SENDERS:] = ["…"]
    return f" · {', '.join(names)}"


async def _without_copies(db: Reader, mail_ids: Collection[str]) -> int:
    """How many they are, if a mail that several mailboxes have counts once."""
    sql = """SELECT count(*) - count(DISTINCT coalesce(copies, key)) FROM mail
        WHERE id IN (SELECT value FROM json_each(?))"""
    return len(mail_ids) - int(await db.value(sql, json.dumps(list(mail_ids))))


async def take_back(tx: Tx, acts: Acts) -> tuple[list[Planned], list[str]]:
    """Forget them. Returns the steps that undo them, and the ids of the mail to unmute."""
    steps, muted = await _load(tx, acts)
    await tx.run(f"DELETE FROM mail_rule_acts WHERE {_BETWEEN}", *acts)
    return [step.outcome.undo for step in reversed(steps) if step.outcome and step.outcome.undo], muted


async def _load(db: Reader, acts: Acts) -> tuple[list[Step], list[str]]:
    steps: list[Step] = []
    muted = []
    for proposal_id, mail_id in await db.all(
        f"SELECT proposal, muted FROM mail_rule_acts WHERE {_BETWEEN} ORDER BY id", *acts
    ):
        if mail_id:
            muted.append(mail_id)
        elif proposal := await proposals.find(db, proposal_id):
            steps += proposal.steps
    return steps, list(dict.fromkeys(muted))
