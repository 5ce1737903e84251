"""The one way to call a tool. It alone chooses between applying a write and proposing it."""

import asyncio
import json
import logging
from collections import defaultdict
from collections.abc import Awaitable, Iterator, Sequence
from dataclasses import dataclass
from datetime import timedelta
from typing import Any, TypeVar

from pydantic import ValidationError

from tools.core.actions import model_updates
from tools.core.actions.approvals import Approvals
from tools.core.actions.toolbox import Toolbox
from tools.core.caller import Caller, Origin
from tools.core.errors import Code, Failure, bad_call
from tools.core.ids import fingerprint, new_id
from tools.core.outbox import links, outbox
from tools.core.outbox.message import Message, in_rows
from tools.core.storage import audit
from tools.core.storage.db import Database, Reader, Tx
from tools.core.text.clean import Outside, Retold, one_line, quoted
from tools.core.text.i18n import english, in_english, tr
from tools.core.time.zones import OwnerZone
from tools.core.tool import (
    Change,
    Context,
    Json,
    LocalWrite,
    Outcome,
    ReadTool,
    Tap,
    Tool,
    WriteArguments,
    WriteTool,
    further_buttons,
    undo_button,
)

log = logging.getLogger(__name__)

W = TypeVar("W")

KEYS_KEPT = timedelta(days=30)
DEADLINE = 60.0


@dataclass(frozen=True)
class Call:
    tool: str
    arguments: Json
    # With the same key, a write is not done again: its first result is replayed.
    key: str

    @property
    def fingerprint(self) -> str:
        return fingerprint([self.tool, self.arguments])


@dataclass(frozen=True)
class Answer:
    body: Json
    read_outside: bool = False
    shown: bool = False
    failure: Failure | None = None
    sources: Sequence[str] = ()


@dataclass(frozen=True)
class _Write:
    """A planned write that waits for its card, or for the others of its receipt."""

    call: Call
    tool: WriteTool[Any, Any]
    change: Change
    replaces: str | None


class MalformedCall(Failure):
    """The arguments do not fit the tool's schema."""


def malformed(error: ValidationError) -> MalformedCall:
    faults = (f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}" for fault in error.errors())
    unclear = bad_call(one_line("; ".join(faults)))
    return MalformedCall(unclear.code, unclear.message, hint=unclear.hint)


def needs_tap(tool: WriteTool[Any, Any], change: Change, caller: Caller) -> bool:
    if not isinstance(tool, LocalWrite):
        return True
    if caller.origin != Origin.CHAT:
        return caller.origin != Origin.COMMAND
    match tool.tap_for(change):
        case Tap.NEVER:
            return False
        case Tap.AFTER_OUTSIDE_TEXT:
            return caller.read_outside
        case Tap.WITH_OUTSIDE_TEXT:
            return caller.may_be_swayed
    return True


def refusal(failure: Failure) -> Answer:
    """A failure as a model or the door gets it."""
    body: Json = {
        "ok": False,
        "request_id": new_id("q"),
        "code": failure.code,
        "message": failure.hint,
        "retryable": failure.retryable,
    }
    if failure.retry_after is not None:
        body["retry_after"] = failure.retry_after
    return Answer(body, failure=failure)


class Dispatcher:
    def __init__(self, db: Database, toolbox: Toolbox, approvals: Approvals, zone: OwnerZone) -> None:
        self._db = db
        self._toolbox = toolbox
        self._approvals = approvals
        self._zone = zone

    async def call(self, caller: Caller, call: Call) -> Json:
        """Run one call, and raise its failure."""
        [answer] = await self.run(caller, [call])
        if answer.failure:
            raise answer.failure
        return answer.body

    async def run(self, caller: Caller, calls: Sequence[Call]) -> list[Answer]:
        """Run the calls of one step: the writes in order, then the reads together. No failure is raised."""
        context = Context(caller, self._db.clock.now(), await self._zone.whereabouts(self._db.read))
        reads = [call for call in calls if not self.writes(call)]
        answers: dict[str, Answer] = {}
        cards: defaultdict[str, list[_Write]] = defaultdict(list)
        receipts: defaultdict[str, list[_Write]] = defaultdict(list)
        for call in filter(self.writes, calls):
            written = await self._guarded(caller, call, self._write(call, context))
            if not isinstance(written, _Write):
                answers[call.key] = written
            elif needs_tap(written.tool, written.change, caller):
                cards[written.tool.group or call.key].append(written)
            else:
                receipts[written.tool.name].append(written)
        for writes in receipts.values():
            applied = await self._guarded(caller, writes[0].call, self._apply(writes, context))
            if isinstance(applied, Answer):
                applied = {write.call.key: applied for write in writes}
            answers |= applied
        for card in cards.values():
            answer = await self._guarded(caller, card[0].call, self._propose(card, context))
            answers |= {write.call.key: answer for write in card}
        results = await asyncio.gather(*(self._guarded(caller, call, self._read(call, context)) for call in reads))
        answers |= {call.key: answer for call, answer in zip(reads, results, strict=True)}
        return [answers[call.key] for call in calls]

    def writes(self, call: Call) -> bool:
        return isinstance(self._toolbox.get(call.tool), WriteTool)

    async def replay(self, db: Reader, caller: Caller, call: Call) -> Answer | None:
        """The result of this call's write, if it has been done."""
        row = await db.one(
            "SELECT fingerprint, result FROM mutations WHERE caller = ? AND key = ? AND at > ?",
            caller.name,
            call.key,
            self._db.clock.now() - KEYS_KEPT,
        )
        if row is None:
            return None
        if row["fingerprint"] != call.fingerprint:
            raise Failure(Code.IDEMPOTENCY_CONFLICT, "That key was already used with other arguments.")
        return Answer(json.loads(row["result"]))

    async def _guarded(self, caller: Caller, call: Call, work: Awaitable[W]) -> W | Answer:
        try:
            async with asyncio.timeout(DEADLINE):
                return await work
        except Failure as known:
            failure = known
        except TimeoutError:
            failure = Failure(Code.TIMEOUT, tr("That took too long. Try again in a moment."))
        except Exception:
            log.exception("Tool %s crashed", call.tool)
            failure = Failure(
                Code.UNAVAILABLE, tr("Something went wrong on my side. Try again; the log has the details.")
            )
        if self.writes(call):
            async with self._db.write() as tx:
                await audit.record(tx, caller.name, call.tool, f"refused: {failure.code}")
        return refusal(failure)

    def _admit(self, call: Call, caller: Caller) -> tuple[Tool[Any], Any]:
        tool = self._toolbox.get(call.tool)
        if tool is None:
            raise Failure(Code.NOT_FOUND, "There is no such tool.")
        caller.require(tool.scope)
        try:
            return tool, tool.arguments.model_validate(call.arguments)
        except ValidationError as error:
            raise malformed(error) from None

    async def _read(self, call: Call, context: Context) -> Answer:
        tool, arguments = self._admit(call, context.caller)
        assert isinstance(tool, ReadTool)
        result = await tool.read(arguments, context)
        body = _success(items=result.items, next_cursor=result.next_cursor, **result.more)
        theirs = list(_outside_text(body))
        if verbatim := [text for text in theirs if not isinstance(text, Retold)]:
            async with self._db.write() as tx:
                await links.learn(tx, verbatim)
        return Answer(body, read_outside=bool(theirs), shown=result.shown, sources=result.sources)

    async def _write(self, call: Call, context: Context) -> Answer | _Write:
        caller = context.caller
        tool, arguments = self._admit(call, caller)
        assert isinstance(tool, WriteTool) and isinstance(arguments, WriteArguments)
        if replayed := await self.replay(self._db.read, caller, call):
            return replayed
        tool = tool.served_by(arguments)
        write = _Write(call, tool, await tool.plan(arguments, context), arguments.replaces)
        if needs_tap(tool, write.change, caller):
            return write
        assert isinstance(tool, LocalWrite)
        if tool.shares_receipt(write.change):
            return write
        return (await self._apply([write], context))[call.key]

    async def _apply(self, writes: Sequence[_Write], context: Context) -> dict[str, Answer]:
        """Apply writes of one tool in one transaction, and send their receipt. The answers go by the calls' keys."""
        caller = context.caller
        tool = writes[0].tool
        assert isinstance(tool, LocalWrite)
        answers = {}
        # By change, since the same write asked for twice in one step is one write.
        done: dict[str, tuple[Change, Outcome]] = {}
        async with self._db.write() as tx:
            for write in writes:
                if replayed := await self.replay(tx, caller, write.call):
                    answers[write.call.key] = replayed
                    continue
                if write.replaces:
                    await self._approvals.replace(tx, caller.name, write.replaces)
                asked = write.change.for_comparing()
                if asked not in done:
                    done[asked] = write.change, await _apply_one(tx, tool, write.change, context)
                body = _success(items=[done[asked][1].item], next_cursor=None)
                answers[write.call.key] = await _remember(tx, caller, [write.call], body)
            if done:
                await _send_receipt(tx, tool, list(done.values()))
        return answers

    async def _propose(self, card: list[_Write], context: Context) -> Answer:
        caller = context.caller
        # The same write asked for twice in one step is one write.
        writes = list({(write.tool.name, write.change.for_comparing()): write for write in card}.values())
        changes: Sequence[Change] = [write.change for write in writes]
        if len(writes) > 1:
            changes = await writes[0].tool.together(changes, context)
        plan = [step for write, change in zip(writes, changes, strict=True) for step in write.tool.steps(change)]
        replaces = [write.replaces for write in card if write.replaces]
        async with self._db.write() as tx:
            if replayed := await self.replay(tx, caller, card[0].call):
                return replayed
            proposal_id = await self._approvals.propose(tx, caller.name, plan, replaces)
            body = _success(status="awaiting_owner", proposal_id=proposal_id)
            return await _remember(tx, caller, [write.call for write in card], body)


async def _apply_one(tx: Tx, tool: LocalWrite[Any, Any], change: Change, context: Context) -> Outcome:
    outcome = await tool.apply(tx, change, context.zone)
    ids = [outcome.item["id"]] if "id" in outcome.item else []
    if context.caller.origin == Origin.COMMAND:
        # What was made from a mail is not quoted, since that mail may be sealed.
        with in_english():
            what = tool.name if tool.sources(change) else quoted(tool.summary(change, context.zone))
        await model_updates.add(tx, f"The owner ran a command: {what} {ids}")
    await audit.record(tx, context.caller.name, tool.name, "done", *ids)
    return outcome


async def _send_receipt(tx: Tx, tool: LocalWrite[Any, Any], done: Sequence[tuple[Change, Outcome]]) -> None:
    outcomes = [outcome for _, outcome in done]
    ids = [outcome.item["id"] for outcome in outcomes if "id" in outcome.item]
    ids += [source for change, _ in done for source in tool.sources(change)]
    buttons = [*undo_button(outcomes), *further_buttons(outcomes)]
    await outbox.send(tx, Message(tool.joint_receipt(done), in_rows(buttons, 3), ids, receipt=True))
    for outcome in outcomes:
        if outcome.offer:
            await outbox.send(tx, outcome.offer)


def _success(**members: Any) -> Json:
    return {"ok": True, "request_id": new_id("q"), **english(members)}


async def _remember(tx: Tx, caller: Caller, calls: Sequence[Call], body: Json) -> Answer:
    await tx.run("DELETE FROM mutations WHERE at <= ?", tx.now - KEYS_KEPT)
    rows = [(caller.name, call.key, call.fingerprint, json.dumps(body), tx.now) for call in calls]
    await tx.run_many("INSERT INTO mutations VALUES (?, ?, ?, ?, ?)", rows)
    return Answer(body)


def _outside_text(value: object) -> Iterator[str]:
    if isinstance(value, Outside):
        yield value
    elif isinstance(value, dict):
        yield from _outside_text(list(value.values()))
    elif isinstance(value, list):
        for member in value:
            yield from _outside_text(member)
