"""The tool calls of one step, and what their answers mean for the turn."""

import json

from bot.agent import history
from bot.agent.history import Turn
from tools.core.actions.dispatcher import Answer, Call, MalformedCall
from tools.core.actions.toolbox import Toolbox
from tools.core.errors import Code
from tools.core.privacy import provenance
from tools.core.storage.db import Tx
from tools.core.tool import WriteTool

_NAMING = ("id", "title", "text", "reply_to", "forward", "subject", "path", "prompt")


def calls_of(turn: Turn) -> list[Call]:
    """Keys come from the call's place in the history: a gateway may reuse its own ids."""
    step = f"turn:{turn.id}:{turn.conversation}:{len(turn.messages)}"
    return [Call(block["name"], block["input"], f"{step}:{n}") for n, block in enumerate(turn.unanswered_calls)]


async def append_results(tx: Tx, turn: Turn, answers: list[Answer]) -> None:
    results = [
        {"type": "tool_result", "tool_use_id": block["id"], "content": json.dumps(answer.body, ensure_ascii=False)}
        | ({"is_error": True} if answer.failure else {})
        for block, answer in zip(turn.unanswered_calls, answers, strict=True)
    ]
    await history.append(tx, turn, "user", results)
    await provenance.record(tx, turn.holder, {item for answer in answers for item in answer.sources})


def note(toolbox: Toolbox, turn: Turn, calls: list[Call], answers: list[Answer]) -> None:
    progress = turn.progress
    failed: list[tuple[str, str | None, str]] = []
    progress.read_outside |= any(answer.read_outside for answer in answers)
    progress.answered |= any(answer.shown for answer in answers)
    for call, answer in zip(calls, answers, strict=True):
        if not isinstance(tool := toolbox.get(call.tool), WriteTool):
            continue
        about = next((str(call.arguments[name]) for name in _NAMING if name in call.arguments), "")
        # A later call about the same thing is the model's second attempt, and takes the first one's place.
        retried = (each for each in progress.failed_writes if each[0] == call.tool and each[1] in (about, None))
        if earlier := next(retried, None):
            progress.failed_writes.remove(earlier)
        if answer.failure is None:
            progress.answered = progress.wrote = True
        elif isinstance(answer.failure, MalformedCall):
            failed.append((call.tool, None, f"⚠️ I did not {tool.deed}."))
        else:
            # A wrong id is made good by a call with another.
            known = None if answer.failure.code == Code.NOT_FOUND else about
            failed.append((call.tool, known, f"⚠️ I did not {tool.deed}. {answer.failure.message}"))
    progress.failed_writes += failed
