"""Conversations and turns as stored. History is only ever appended to: caching and thinking blocks need that."""

import json
from dataclasses import dataclass
from datetime import datetime, timedelta

from pydantic import BaseModel

from tools.core import sources
from tools.core.db import Reader, Tx, instant
from tools.core.text import clip, one_line, quoted
from tools.core.tool import Caller, Json, Origin

# In characters of JSON, about 25,000 tokens.
LARGEST = 100_000
LONG_PAUSE = timedelta(hours=3)
SUMMARY_LINES = 12


class Progress(BaseModel):
    """What a turn must still know after a restart."""

    written_at: datetime
    # When the model was last told the time.
    told_time_at: datetime
    steps: int = 0
    seconds: float = 0
    crashes: int = 0
    broken_answers: int = 0
    wrote: bool = False
    read_outside: bool = False
    answered: bool = False
    told_of_outage: bool = False
    started_over: bool = False
    # Each failed write that no later one has made good: its tool, what it was about if that is known, and the
    # sentence for the owner.
    failed_writes: list[tuple[str, str | None, str]] = []


@dataclass
class Turn:
    id: int
    conversation: int
    prompt: Json
    messages: list[Json]
    progress: Progress

    @property
    def caller(self) -> Caller:
        return Caller(Origin.CHAT, "agent", self.progress.written_at, self.progress.read_outside)

    @property
    def holder(self) -> str:
        return _holder(self.conversation)

    @property
    def unanswered_calls(self) -> list[Json]:
        return [block for block in self.messages[-1]["content"] if block["type"] == "tool_use"]


def _holder(conversation: int) -> str:
    return f"conversation:{conversation}"


def text_block(text: str) -> Json:
    return {"type": "text", "text": text}


async def open_turn(db: Reader) -> Turn | None:
    row = await db.one(
        "SELECT turns.*, prompt FROM turns JOIN conversations ON conversations.id = conversation WHERE turns.open"
    )
    if row is None:
        return None
    messages = await _messages(db, row["conversation"])
    progress = Progress.model_validate_json(row["progress"])
    return Turn(row["id"], row["conversation"], json.loads(row["prompt"]), messages, progress)


async def begin(tx: Tx, prompt: str, progress: Progress, opening: list[Json], gist: str) -> Turn:
    """Start a turn, in a new conversation if the last is large, stale or made with another prompt.

    One that has read mail which is sealed by now is left behind, and not even a summary of it is carried on.
    """
    last = await tx.one(
        "SELECT id, open, size, last_at, prompt = ? AS same FROM conversations ORDER BY id DESC LIMIT 1", prompt
    )
    live = last is not None and last["open"] and not await sources.is_tainted(tx, _holder(last["id"]))
    if last and live and last["same"] and last["size"] < LARGEST and tx.now - instant(last["last_at"]) < LONG_PAUSE:
        conversation, messages = last["id"], await _messages(tx, last["id"])
    else:
        conversation, messages = await _new_conversation(tx, prompt), []
        opening = [*(await _carry_over(tx, last["id"], conversation) if last and live else []), *opening]
    sql = "INSERT INTO turns (conversation, progress) VALUES (?, ?) RETURNING id"
    turn_id = await tx.value(sql, conversation, progress.model_dump_json())
    turn = Turn(turn_id, conversation, json.loads(prompt), messages, progress)
    await append(tx, turn, "user", opening, gist)
    return turn


async def append(tx: Tx, turn: Turn, role: str, content: list[Json], gist: str = "") -> None:
    message = {"role": role, "content": content}
    body = json.dumps(message, ensure_ascii=False)
    sql = "INSERT INTO history (conversation, turn, at, body, gist) VALUES (?, ?, ?, ?, ?)"
    await tx.run(sql, turn.conversation, turn.id, tx.now, body, one_line(gist, 400))
    sql = "UPDATE conversations SET size = size + ?, last_at = ? WHERE id = ?"
    await tx.run(sql, len(body), tx.now, turn.conversation)
    turn.messages.append(message)


async def save(tx: Tx, turn: Turn, *, ended: bool = False) -> None:
    sql = "UPDATE turns SET conversation = ?, progress = ?, open = ? WHERE id = ?"
    await tx.run(sql, turn.conversation, turn.progress.model_dump_json(), not ended, turn.id)


async def start_over(tx: Tx, turn: Turn) -> None:
    """Move a turn into a new conversation: its request, and in plain text what it has done so far."""
    first, *rest = await tx.all("SELECT body, gist FROM history WHERE turn = ? ORDER BY id", turn.id)
    done = [
        clip(json.dumps({key: block[key] for key in ("name", "input", "content") if key in block}), 600)
        for row in rest
        for block in json.loads(row["body"])["content"]
        if block["type"] in ("tool_use", "tool_result")
    ]
    recap = [text_block(f"Calls already made for this request, cut short:\n{quoted(chr(10).join(done))}")]
    old, turn.conversation, turn.messages = turn.conversation, await _new_conversation(tx, json.dumps(turn.prompt)), []
    summary = await _carry_over(tx, old, turn.conversation)
    opening = [*summary, *json.loads(first["body"])["content"], *(recap if done else [])]
    await append(tx, turn, "user", opening, first["gist"])


async def forget(tx: Tx) -> None:
    """The next turn starts a conversation that carries nothing over."""
    await tx.run("UPDATE conversations SET open = 0 WHERE id = (SELECT max(id) FROM conversations)")


async def _new_conversation(tx: Tx, prompt: str) -> int:
    return int(await tx.value("INSERT INTO conversations (prompt, last_at) VALUES (?, ?) RETURNING id", prompt, tx.now))


async def _messages(db: Reader, conversation: int) -> list[Json]:
    rows = await db.all("SELECT body FROM history WHERE conversation = ? ORDER BY id", conversation)
    return list(json.loads(f"[{','.join(body for (body,) in rows)}]"))


async def _carry_over(tx: Tx, old: int, new: int) -> list[Json]:
    """The last lines said, cut short by code: it costs no call, and works while the model is down."""
    sql = "SELECT gist, at FROM history WHERE conversation = ? AND gist != '' ORDER BY id DESC LIMIT ?"
    rows = await tx.all(sql, old, SUMMARY_LINES)
    await sources.pass_on(tx, _holder(old), _holder(new))
    said = "\n".join(f"{instant(at):%Y-%m-%d %H:%M} UTC {gist}" for gist, at in reversed(rows))
    return [text_block(f"How the previous conversation ended:\n{quoted(said)}")] if rows else []
