"""The tool calls of one step, and what their answers mean for the turn."""

import json
from typing import Any

from bot.agent import history
from bot.agent.history import FailedWrite, Progress, Turn
from bot.agent.models.messages import ModelMessage, Part, ToolResult
from tools.core.actions.dispatcher import Answer, Call, MalformedCall
from tools.core.actions.toolbox import Toolbox
from tools.core.errors import Code, Failure
from tools.core.privacy import provenance
from tools.core.storage.db import Tx
from tools.core.text.i18n import tr
from tools.core.tool import WriteTool

_NAMING = ("id", "title", "text", "reply_to", "forward", "subject", "path", "prompt")


def calls_of(turn: Turn) -> list[Call]:
    """Keys come from the call's place in the history: a gateway may reuse its own ids."""
    step = f"turn:{turn.id}:{turn.conversation}:{len(turn.messages)}"
    return [Call(call.name, call.arguments, f"{step}:{n}") for n, call in enumerate(turn.unanswered_calls)]


async def append_results(tx: Tx, turn: Turn, answers: list[Answer]) -> None:
    results: list[Part] = []
    for call, answer in zip(turn.unanswered_calls, answers, strict=True):
        content = json.dumps(answer.body, ensure_ascii=False)
        results.append(ToolResult(call_id=call.id, content=content, is_error=answer.failure is not None))
    await history.append(tx, turn, ModelMessage(role="user", content=results))
    await provenance.record(tx, turn.holder, {item for answer in answers for item in answer.sources})


def note(toolbox: Toolbox, turn: Turn, calls: list[Call], answers: list[Answer]) -> None:
    """Update the turn's progress with what these calls read, wrote and failed to write."""
    progress = turn.progress
    failed = []
    for call, answer in zip(calls, answers, strict=True):
        progress.read_outside |= answer.read_outside
        progress.answered |= answer.shown
        tool = toolbox.get(call.tool)
        if not isinstance(tool, WriteTool):
            continue
        about = next((str(call.arguments[name]) for name in _NAMING if name in call.arguments), "")
        _forget_earlier_try(progress, call.tool, about)
        if answer.failure is None:
            progress.answered = True
            progress.wrote = True
        else:
            failed.append(_failed_write(tool, about, answer.failure))
    progress.failed_writes += failed


def _forget_earlier_try(progress: Progress, tool: str, about: str) -> None:
    """A later call about the same thing is the model's second attempt, and takes the first one's place."""
    for earlier in progress.failed_writes:
        if earlier.tool == tool and earlier.about in (about, None):
            progress.failed_writes.remove(earlier)
            return


def _failed_write(tool: WriteTool[Any, Any], about: str, failure: Failure) -> FailedWrite:
    not_done = f"⚠️ {tr(tool.not_done)}"
    if isinstance(failure, MalformedCall):
        return FailedWrite(tool.name, None, not_done)
    if failure.code == Code.NOT_FOUND:
        # A wrong id is made good by a call with another.
        return FailedWrite(tool.name, None, f"{not_done} {failure.message}")
    return FailedWrite(tool.name, about, f"{not_done} {failure.message}")
