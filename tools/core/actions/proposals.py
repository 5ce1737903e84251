"""Proposals as stored: an exact payload in ordered steps, and the state that only a tap moves to approved."""

import json
import uuid
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from enum import StrEnum

from tools.core.caller import BY_RULE
from tools.core.errors import Code, Failure
from tools.core.ids import fingerprint, new_id
from tools.core.storage.db import Reader, Row, Tx, instant, optional_instant
from tools.core.text.i18n import english
from tools.core.tool import Outcome, Planned

LIFETIME = timedelta(hours=24)
# Its card still matters: it can run, or the owner has yet to decide about an unknown outcome.
_UNSETTLED = "state IN ('pending', 'approved', 'running') OR (state = 'unknown' AND message IS NOT NULL)"


class State(StrEnum):
    PENDING = "pending"
    APPROVED = "approved"
    RUNNING = "running"
    DONE = "done"
    PARTIAL = "partial"
    FAILED = "failed"
    UNKNOWN = "unknown"
    CANCELLED = "cancelled"
    EXPIRED = "expired"
    REPLACED = "replaced"


class StepState(StrEnum):
    WAITING = "waiting"
    # Committed before an outward write leaves. Found so later, the write may or may not have happened.
    RUNNING = "running"
    DONE = "done"
    FAILED = "failed"
    UNKNOWN = "unknown"
    # It was unknown, and the owner asked for one more try.
    AGAIN = "again"


@dataclass(frozen=True)
class Step:
    key: str
    planned: Planned
    state: StepState
    outcome: Outcome | None
    # Why it failed or fell short: for the owner, and for a model or the door.
    reason: str | None
    english_reason: str | None
    # That of its failure.
    code: Code | None
    # The owner left it out of the card that succeeds this one.
    left_out: bool = False


@dataclass(frozen=True)
class Proposal:
    id: str
    caller: str
    fingerprint: str
    state: State
    choice: str | None
    run_at: datetime | None
    first_run_at: datetime | None
    scheduled: bool
    created_at: datetime
    expires_at: datetime
    # The outbox message that is its card.
    message: int | None
    successor: str | None
    steps: tuple[Step, ...]

    @property
    def is_scheduled(self) -> bool:
        return self.state == State.APPROVED and self.scheduled

    @property
    def is_by_rule(self) -> bool:
        """It runs without a card, and its rule's feature tells of it."""
        return self.caller == BY_RULE

    @property
    def plan(self) -> list[Planned]:
        return [step.planned for step in self.steps]

    @property
    def tools(self) -> str:
        """Its tools' names, for the audit trail."""
        return ", ".join(dict.fromkeys(planned.tool for planned in self.plan))


def fingerprint_of(plan: Sequence[Planned]) -> str:
    return fingerprint([[planned.tool, planned.change] for planned in plan])


async def unapproved_since(db: Reader, caller: str, since: datetime) -> list[datetime]:
    """When each was made, oldest first."""
    sql = "SELECT created_at FROM proposals WHERE caller = ? AND created_at > ? AND choice IS NULL ORDER BY created_at"
    return [instant(at) for (at,) in await db.all(sql, caller, since)]


async def insert(tx: Tx, caller: str, plan: Sequence[Planned]) -> Proposal:
    proposal_id = new_id("p")
    await tx.run(
        "INSERT INTO proposals (id, caller, fingerprint, state, created_at, expires_at) VALUES (?, ?, ?, ?, ?, ?)",
        proposal_id,
        caller,
        fingerprint_of(plan),
        State.PENDING,
        tx.now,
        tx.now + LIFETIME,
    )
    await tx.run_many(
        "INSERT INTO steps (key, proposal, position, tool, change) VALUES (?, ?, ?, ?, ?)",
        [(uuid.uuid4().hex, proposal_id, n, step.tool, json.dumps(step.change)) for n, step in enumerate(plan)],
    )
    return await load(tx, proposal_id)


async def find(db: Reader, proposal_id: str) -> Proposal | None:
    row = await db.one("SELECT * FROM proposals WHERE id = ?", proposal_id)
    if row is None:
        return None
    return await _with_steps(db, row)


async def load(db: Reader, proposal_id: str) -> Proposal:
    [row] = await db.all("SELECT * FROM proposals WHERE id = ?", proposal_id)
    return await _with_steps(db, row)


async def latest(db: Reader, proposal_id: str) -> Proposal | None:
    """The card that now stands for this one, which may have been redrawn since its id was given out."""
    proposal = await find(db, proposal_id)
    while proposal and proposal.successor:
        proposal = await find(db, proposal.successor)
    return proposal


async def follow_step(db: Reader, proposal_id: str, position: int) -> tuple[Proposal | None, int | None]:
    """The card that now stands for this one, and the step's position there. It has none if the owner left it out."""
    proposal = await find(db, proposal_id)
    while proposal and proposal.successor:
        if any(step.left_out for step in proposal.steps[position : position + 1]):
            return proposal, None
        position -= sum(step.left_out for step in proposal.steps[:position])
        proposal = await find(db, proposal.successor)
    return proposal, position


async def mark_left_out(tx: Tx, steps: Sequence[Step]) -> None:
    await tx.run_many("UPDATE steps SET left_out = 1 WHERE key = ?", [(step.key,) for step in steps])


async def set_successor(tx: Tx, proposal_id: str, successor: str) -> None:
    await tx.run("UPDATE proposals SET successor = ? WHERE id = ?", successor, proposal_id)


async def in_states(db: Reader, *states: State) -> list[Proposal]:
    sql = "SELECT * FROM proposals WHERE state IN (SELECT value FROM json_each(?)) ORDER BY rowid"
    return [await _with_steps(db, row) for row in await db.all(sql, states)]


async def newest_of(db: Reader, caller: str, limit: int) -> list[Proposal]:
    """A caller's proposals: the open ones first, then the latest."""
    sql = "SELECT * FROM proposals WHERE caller = ? ORDER BY state IN ('pending', 'approved') DESC, rowid DESC LIMIT ?"
    return [await _with_steps(db, row) for row in await db.all(sql, caller, limit)]


async def move(tx: Tx, proposal_id: str, sources: Collection[State], target: State) -> bool:
    """Change state in one conditional update, and return whether this call was the one that did."""
    sql = "UPDATE proposals SET state = ? WHERE id = ? AND state IN (SELECT value FROM json_each(?)) RETURNING 1"
    return await tx.one(sql, target, proposal_id, sources) is not None


async def approve(tx: Tx, proposal_id: str, choice: str, later: datetime | None) -> bool:
    sql = "UPDATE proposals SET state = 'approved', choice = ?, run_at = ?, scheduled = ? WHERE id = ?"
    values = choice, later or tx.now, later is not None, proposal_id, tx.now
    return await tx.one(f"{sql} AND state = 'pending' AND expires_at > ? RETURNING 1", *values) is not None


async def reopen(tx: Tx, proposal_id: str, step_state: StepState) -> bool:
    """Take up an unknown proposal again, with its unknown steps in `step_state`."""
    if not await move(tx, proposal_id, [State.UNKNOWN], State.RUNNING):
        return False
    anew = "first_run_at = coalesce(first_run_at, run_at), run_at = ?, scheduled = 0"
    await tx.run(f"UPDATE proposals SET {anew} WHERE id = ?", tx.now, proposal_id)
    await tx.run("UPDATE steps SET state = ? WHERE proposal = ? AND state = 'unknown'", step_state, proposal_id)
    return True


async def set_message(tx: Tx, proposal_id: str, message: int | None) -> None:
    await tx.run("UPDATE proposals SET message = ? WHERE id = ?", message, proposal_id)


async def set_step(
    tx: Tx, step: Step, state: StepState, outcome: Outcome | None = None, failure: Failure | None = None
) -> None:
    stored = reason = code = None
    if outcome:
        stored = outcome.model_dump_json()
        reason = outcome.shortfall
    if failure:
        reason = failure.message
        code = failure.code
    sql = "UPDATE steps SET state = ?, outcome = ?, reason = ?, english_reason = ?, code = ? WHERE key = ?"
    await tx.run(sql, state, stored, reason, english(reason), code, step.key)


async def count_since(db: Reader, caller: str, since: datetime) -> int:
    return int(await db.value("SELECT count(*) FROM proposals WHERE caller = ? AND created_at > ?", caller, since))


async def open_changes(db: Reader) -> list[str]:
    """The stored changes of the proposals that can still run, in which the ids of files and mail can be looked for."""
    can_run = "proposals.state IN ('pending', 'approved', 'running')"
    rows = await db.all(f"SELECT change FROM proposals JOIN steps ON proposal = id WHERE {can_run}")
    return [change for (change,) in rows]


async def unfinished(db: Reader, since: datetime) -> list[Proposal]:
    """Those whose card the owner has neither seen through nor dropped, and that were not asked for again."""
    asked_again = "SELECT 1 FROM proposals AS later WHERE later.rowid > p.rowid AND later.fingerprint = p.fingerprint"
    lapsed = f"state IN ('expired', 'failed') AND created_at > ? AND successor IS NULL AND NOT EXISTS ({asked_again})"
    waiting = "state IN ('pending', 'approved', 'running', 'unknown')"
    sql = f"SELECT * FROM proposals AS p WHERE message IS NOT NULL AND ({waiting} OR {lapsed}) ORDER BY rowid"
    return [await _with_steps(db, row) for row in await db.all(sql, since)]


async def done_since(db: Reader, since: datetime) -> list[Proposal]:
    rows = await db.all("SELECT * FROM proposals WHERE state = 'done' AND created_at >= ?", since)
    return [await _with_steps(db, row) for row in rows]


async def unsettled_messages(db: Reader) -> list[int]:
    sql = f"SELECT message FROM proposals WHERE message IS NOT NULL AND ({_UNSETTLED})"
    return [message for (message,) in await db.all(sql)]


async def prune(tx: Tx, before: datetime, *, sparing: Sequence[str], sparing_caller: str = "") -> None:
    sql = (
        f"DELETE FROM proposals WHERE created_at <= ? AND NOT ({_UNSETTLED}) AND caller != ?"
        " AND id NOT IN (SELECT value FROM json_each(?))"
    )
    await tx.run(sql, before, sparing_caller, sparing)


async def disarm(tx: Tx) -> list[str]:
    """Make every unfinished proposal need a new tap, and return their ids."""
    # These may have run. They keep their steps' keys, by which they are looked up before any new try.
    started = "state = 'running' OR (state = 'approved' AND run_at <= ?)"
    await tx.run(
        "UPDATE steps SET state = 'unknown' WHERE state IN ('waiting', 'running', 'again')"
        f" AND proposal IN (SELECT id FROM proposals WHERE {started})",
        tx.now,
    )
    rows = await tx.all(f"UPDATE proposals SET state = 'unknown' WHERE {started} RETURNING id", tx.now)
    rows += await tx.all("UPDATE proposals SET state = 'expired' WHERE state IN ('pending', 'approved') RETURNING id")
    return [proposal_id for (proposal_id,) in rows]


async def _with_steps(db: Reader, row: Row) -> Proposal:
    steps = tuple(
        Step(
            step["key"],
            Planned(step["tool"], json.loads(step["change"])),
            StepState(step["state"]),
            Outcome.model_validate_json(step["outcome"]) if step["outcome"] else None,
            step["reason"],
            step["english_reason"],
            Code(step["code"]) if step["code"] else None,
            bool(step["left_out"]),
        )
        for step in await db.all("SELECT * FROM steps WHERE proposal = ? ORDER BY position", row["id"])
    )
    return Proposal(
        id=row["id"],
        caller=row["caller"],
        fingerprint=row["fingerprint"],
        state=State(row["state"]),
        choice=row["choice"],
        run_at=optional_instant(row["run_at"]),
        first_run_at=optional_instant(row["first_run_at"] or row["run_at"]),
        scheduled=bool(row["scheduled"]),
        created_at=instant(row["created_at"]),
        expires_at=instant(row["expires_at"]),
        message=row["message"],
        successor=row["successor"],
        steps=steps,
    )
