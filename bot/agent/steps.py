"""The tool calls of one step, and what their answers mean for the turn."""

import json
from collections import Counter
from typing import Any

from bot.agent import history
from bot.agent.history import FailedWrite, Turn
from bot.agent.models.messages import ModelMessage, Part, ToolResult
from bot.agent.say import Say
from tools.core.actions.dispatcher import Answer, Call, MalformedCall
from tools.core.actions.pending import Pending
from tools.core.actions.toolbox import Toolbox
from tools.core.errors import Code, Failure
from tools.core.ids import fingerprint
from tools.core.storage.db import Tx
from tools.core.text import fts
from tools.core.text.i18n import tr
from tools.core.tool import Json, WriteTool

_NAMING = ("id", "title", "text", "reply_to", "forward", "subject", "path", "prompt", "name")

# What a model takes for granted where it is not said.
_USUAL = (("kind", "timed"), ("status", "confirmed"), ("retryable", False))

_TELLING = ("title", "text", "subject", "start", "start_date", "at", "ids")


def calls_of(turn: Turn) -> list[Call]:
    """Keys come from the call's place in the history: a gateway may reuse its own ids."""
    step = f"turn:{turn.id}:{turn.conversation}:{len(turn.messages)}"
    return [Call(call.name, call.arguments, f"{step}:{n}") for n, call in enumerate(turn.unanswered_calls)]


def for_model(answer: Answer) -> str:
    """As short as it can be, since every later call of the conversation pays for it again."""
    body = _without_empty({name: value for name, value in answer.body.items() if name != "request_id"})
    if "items" in answer.body:
        body["items"] = _without_lone_threads(body.get("items", []))
    return json.dumps(body, ensure_ascii=False, separators=(",", ":"))


def _without_empty(value: Any) -> Any:
    if isinstance(value, list):
        return list(map(_without_empty, value))
    if isinstance(value, dict):
        return {name: _without_empty(member) for name, member in value.items() if not _says_nothing(name, member)}
    return value


def _without_lone_threads(items: list[Json]) -> list[Json]:
    """A thread's id only tells which items belong together: tools take the id of one of its mails."""
    sharing = Counter(item.get("thread_id") for item in items)
    for item in items:
        if sharing[item.get("thread_id")] == 1:
            item.pop("thread_id", None)
    return items


def _says_nothing(name: str, member: Any) -> bool:
    return member in (None, "", [], {}) or (name, member) in _USUAL


async def append_results(tx: Tx, turn: Turn, answers: list[Answer]) -> None:
    results: list[Part] = []
    for call, answer in zip(turn.unanswered_calls, answers, strict=True):
        results.append(ToolResult(call_id=call.id, content=for_model(answer), is_error=answer.failure is not None))
    await history.append(tx, turn, ModelMessage(role="user", content=results))
    await history.note_sources(tx, turn, {item for answer in answers for item in answer.sources})


def note(toolbox: Toolbox, turn: Turn, calls: list[Call], answers: list[Answer]) -> None:
    """Update the turn's progress with what these calls read, wrote and failed to write."""
    progress = turn.progress
    failed = []
    for call, answer in zip(calls, answers, strict=True):
        progress.read_outside |= answer.read_outside
        progress.answered |= answer.shown
        progress.acted |= _has_acted(toolbox, call, answer)
        tool = toolbox.get(call.tool)
        if not isinstance(tool, WriteTool):
            continue
        if earlier := _corrected_by(call, progress.failed_writes, toolbox):
            progress.failed_writes.remove(earlier)
        if answer.failure is None:
            progress.answered = True
            progress.wrote = True
        else:
            failed.append(_failed_write(tool, call, answer.failure))
    progress.failed_writes += failed


def _has_acted(toolbox: Toolbox, call: Call, answer: Answer) -> bool:
    if answer.failure or call.tool == Say.name or answer.body.get("status") == "awaiting_owner":
        return False
    if call.tool == Pending.name:
        return call.arguments.get("action") != "show"
    return answer.shown or isinstance(toolbox.get(call.tool), WriteTool)


def _about(call: Call) -> str:
    return next((str(call.arguments[name]) for name in _NAMING if name in call.arguments), "")


def _values(call: Call) -> tuple[str, ...]:
    """The arguments that two unrelated calls hardly share."""
    return tuple(f"{name}={fingerprint(call.arguments[name])[:12]}" for name in _TELLING if call.arguments.get(name))


def _corrected_by(call: Call, failed: list[FailedWrite], toolbox: Toolbox) -> FailedWrite | None:
    """A later call about the same thing is the model's second attempt, even in other words or with a sister tool."""
    scopes = {tool.name: tool.scope for tool in toolbox}
    about = _about(call)
    same_tool = [each for each in failed if each.tool == call.tool]
    related = [each for each in failed if scopes.get(each.tool) == scopes[call.tool]]
    candidates = [
        *(each for each in related if each.about == about),
        *(each for each in related if _is_reworded(each.about or "", about) or set(each.values) & set(_values(call))),
        *(each for each in same_tool if each.about is None),
    ]
    return next(iter(candidates), None)


def _is_reworded(one: str, other: str) -> bool:
    """All telling words of the one are in the other. "Call Ann" does not make good "Call Bob"."""
    shorter, longer = sorted((set(fts.telling_words(one)), set(fts.telling_words(other))), key=len)
    return bool(shorter) and shorter <= longer


def _failed_write(tool: WriteTool[Any, Any], call: Call, failure: Failure) -> FailedWrite:
    not_done = f"⚠️ {tr(tool.not_done)}"
    if isinstance(failure, MalformedCall):
        return FailedWrite(tool.name, None, not_done, _values(call))
    # A wrong id is made good by a call with another.
    about = None if failure.code == Code.NOT_FOUND else _about(call)
    return FailedWrite(tool.name, about, f"{not_done} {failure.message}", _values(call))
