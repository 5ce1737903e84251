"""Conversations and turns as stored. History is only ever appended to: caching and thinking blocks need that."""

import json
from dataclasses import dataclass
from datetime import datetime, timedelta

from pydantic import BaseModel

from bot.agent import attachments
from bot.capture import store as captures
from tools.core.privacy import provenance
from tools.core.storage.db import Database, Reader, Row, Tx, instant
from tools.core.text import fts
from tools.core.text.clean import clip, one_line, quoted
from tools.core.tool import Caller, Json, Origin

# In characters of JSON, about 25,000 tokens.
LARGEST = 100_000
LONG_PAUSE = timedelta(hours=3)
# Once the provider's cache is cold, the whole history is paid for again, so a larger one is left behind sooner.
LARGE, PAUSE = 10_000, timedelta(hours=1)
SUMMARY_LINES = 12
SUMMARY_LINE = 400
# Of each message, this much can be searched.
LONGEST_SEARCHED = 20_000

_LAST = "FROM conversations WHERE +run IS NULL ORDER BY id DESC LIMIT 1"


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
    # The routine that it is a run of, and why that run failed.
    routine: str | None = None
    fault: str | None = None


@dataclass
class Turn:
    id: int
    conversation: int
    prompt: Json
    messages: list[Json]
    progress: Progress

    @property
    def caller(self) -> Caller:
        progress = self.progress
        if progress.routine:
            return Caller(Origin.ROUTINE, f"routine:{progress.routine}", progress.written_at, progress.read_outside)
        return Caller(Origin.CHAT, "agent", progress.written_at, progress.read_outside)

    @property
    def holder(self) -> str:
        return holder_of(self.conversation)

    @property
    def unanswered_calls(self) -> list[Json]:
        return [block for block in self.messages[-1]["content"] if block["type"] == "tool_use"]


def holder_of(conversation: int) -> str:
    return f"conversation:{conversation}"


def text_block(text: str) -> Json:
    return {"type": "text", "text": text}


async def open_turn(db: Reader) -> Turn | None:
    """The chat's."""
    return await _turn(db, "turns.open AND +run IS NULL")


async def turn_of(db: Reader, run: str) -> tuple[Turn | None, bool]:
    """The one turn of a routine's run, and whether it has ended."""
    turn = await _turn(db, "conversations.id = (SELECT id FROM conversations WHERE run = ?)", run)
    return turn, turn is not None and not await db.value("SELECT open FROM turns WHERE id = ?", turn.id)


async def _turn(db: Reader, condition: str, *values: object) -> Turn | None:
    sql = "SELECT turns.*, prompt FROM turns JOIN conversations ON conversations.id = conversation"
    row = await db.one(f"{sql} WHERE {condition}", *values)
    if row is None:
        return None
    messages = await _messages(db, row["conversation"])
    progress = Progress.model_validate_json(row["progress"])
    return Turn(row["id"], row["conversation"], json.loads(row["prompt"]), messages, progress)


async def begin(tx: Tx, prompt: str, progress: Progress, opening: list[Json], gist: str, others: str) -> Turn:
    """Start a turn, in a new conversation if the last is large, stale, heavy with files or of another prompt.

    One that has read mail which is sealed by now is left behind, and not even a summary of it is carried on.
    """
    last = await tx.one(f"SELECT id, open, size, last_at, prompt = ? AS same {_LAST}", prompt)
    live = last is not None and last["open"] and not await provenance.is_tainted(tx, holder_of(last["id"]))
    fit = last and live and last["same"] and _is_worth_keeping(last["size"], tx.now - instant(last["last_at"]))
    files = attachments.pointed_to(opening)
    if last and fit and not await captures.weigh_on(tx, last["id"], files):
        conversation, messages = last["id"], await _messages(tx, last["id"])
    else:
        conversation, messages = await _new_conversation(tx, prompt), []
        opening = [*(await _carry_over(tx, last["id"], conversation) if last and live else []), *opening]
    turn = await _new_turn(tx, conversation, prompt, messages, progress)
    await append(tx, turn, "user", opening, gist, others)
    await captures.hold(tx, turn.id, files)
    return turn


def _is_worth_keeping(size: int, pause: timedelta) -> bool:
    return size < LARGEST and pause < (LONG_PAUSE if size < LARGE else PAUSE)


async def begin_run(tx: Tx, run: str, prompt: str, progress: Progress, opening: list[Json], gist: str) -> Turn:
    """Start a routine's run, in a conversation of its own."""
    turn = await _new_turn(tx, await _new_conversation(tx, prompt, run), prompt, [], progress)
    await append(tx, turn, "user", opening, gist)
    return turn


async def _new_turn(tx: Tx, conversation: int, prompt: str, messages: list[Json], progress: Progress) -> Turn:
    sql = "INSERT INTO turns (conversation, progress) VALUES (?, ?) RETURNING id"
    turn_id = await tx.value(sql, conversation, progress.model_dump_json())
    return Turn(turn_id, conversation, json.loads(prompt), messages, progress)


async def append(tx: Tx, turn: Turn, role: str, content: list[Json], gist: str = "", others: str = "") -> None:
    message = {"role": role, "content": content}
    body = json.dumps(message, ensure_ascii=False)
    sql = "INSERT INTO history (conversation, turn, at, body, gist, others) VALUES (?, ?, ?, ?, ?, ?)"
    words = one_line(gist, LONGEST_SEARCHED), one_line(others, LONGEST_SEARCHED)
    await tx.run(sql, turn.conversation, turn.id, tx.now, body, *words)
    sql = "UPDATE conversations SET size = size + ?, last_at = ? WHERE id = ?"
    await tx.run(sql, len(body), tx.now, turn.conversation)
    turn.messages.append(message)


async def save(tx: Tx, turn: Turn, *, ended: bool = False) -> None:
    sql = "UPDATE turns SET conversation = ?, progress = ?, open = ? WHERE id = ?"
    await tx.run(sql, turn.conversation, turn.progress.model_dump_json(), not ended, turn.id)
    if ended:
        rows = await said(tx, turn.id, turn.conversation)
        words = " ".join(f"{row['gist'].partition(' ')[2]} {row['others']}" for row in rows)
        await tx.run("INSERT OR REPLACE INTO history_index (rowid, words) VALUES (?, ?)", turn.id, fts.indexed(words))


async def said(db: Reader, turn: int, conversation: int) -> list[Row]:
    """A turn's request and answers. Each gist starts with one word for its speaker."""
    sql = "SELECT id, at, gist, others FROM history WHERE turn = ? AND +conversation = ? AND gist != '' ORDER BY id"
    return await db.all(sql, turn, conversation)


async def let_files_go(db: Database) -> datetime | None:
    """Between turns, erase the files that no request will hold again. Returns when those that are left expire."""
    if not await captures.any_kept(db.read):
        return None
    async with db.write() as tx:
        last = await tx.one(f"SELECT id, open, last_at {_LAST}")
        if last and last["open"] and (stale_at := instant(last["last_at"]) + LONG_PAUSE) > tx.now:
            await captures.drop_others(tx, last["id"])
            return stale_at
        await captures.drop_others(tx, None)
        return None


async def start_over(tx: Tx, turn: Turn) -> None:
    """Move a turn into a new conversation: its request, and in plain text what it has done so far."""
    first, *rest = await tx.all("SELECT body, gist, others FROM history WHERE turn = ? ORDER BY id", turn.id)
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
    await append(tx, turn, "user", opening, first["gist"], first["others"])


async def forget(tx: Tx, conversation: int | None = None) -> None:
    """Close a conversation, by default the chat's, so that nothing is carried over from it."""
    await tx.run(f"UPDATE conversations SET open = 0 WHERE id = coalesce(?, (SELECT id {_LAST}))", conversation)


async def _new_conversation(tx: Tx, prompt: str, run: str | None = None) -> int:
    sql = "INSERT INTO conversations (prompt, last_at, run) VALUES (?, ?, ?) RETURNING id"
    return int(await tx.value(sql, prompt, tx.now, run))


async def _messages(db: Reader, conversation: int) -> list[Json]:
    rows = await db.all("SELECT body FROM history WHERE conversation = ? ORDER BY id", conversation)
    return list(json.loads(f"[{','.join(body for (body,) in rows)}]"))


async def _carry_over(tx: Tx, old: int, new: int) -> list[Json]:
    """The last lines said, cut short by code: it costs no call, and works while the model is down."""
    sql = "SELECT gist, at FROM history WHERE conversation = ? AND gist != '' ORDER BY id DESC LIMIT ?"
    rows = await tx.all(sql, old, SUMMARY_LINES)
    await provenance.pass_on(tx, holder_of(old), holder_of(new))
    lines = "\n".join(f"{instant(at):%Y-%m-%d %H:%M} UTC {clip(gist, SUMMARY_LINE)}" for gist, at in reversed(rows))
    return [text_block(f"How the previous conversation ended:\n{quoted(lines)}")] if rows else []
