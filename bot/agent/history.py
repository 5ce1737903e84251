"""Conversations and turns as stored. History is only ever appended to: caching and thinking blocks need that."""

import json
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple
from zoneinfo import ZoneInfo

from pydantic import BaseModel

from bot.agent import attachments
from bot.agent.models.messages import ModelMessage, Part, TextPart, ToolCall, ToolResult
from bot.agent.models.protocol import Prompt
from bot.capture import store as captures
from tools.core.caller import Caller, Origin
from tools.core.privacy import provenance
from tools.core.privacy.provenance import Withheld
from tools.core.storage.db import Database, Reader, Row, Tx, instant
from tools.core.text import fts
from tools.core.text.clean import clip, one_line, quoted
from tools.core.text.i18n import english
from tools.core.time.times import show_brief

# In characters of JSON, about 25,000 tokens.
LARGEST = 100_000
LONG_PAUSE = timedelta(hours=3)
# Once the provider's cache is cold, the whole history is paid for again, so a larger one is left behind sooner.
LARGE = 3_000
PAUSE = timedelta(hours=1)
SUMMARY_LINES = 6
SUMMARY_LINE = 400
# Of each message, this much can be searched.
LONGEST_SEARCHED = 20_000

# The chat's newest conversation. +run: walk back from the newest id, and leave the index of routines' runs alone.
_LAST = "FROM conversations WHERE +run IS NULL ORDER BY id DESC LIMIT 1"


class FailedWrite(NamedTuple):
    tool: str
    # The title, id or the like that the call named. None is made good by any later call of the tool.
    about: str | None
    sentence: str
    # Its other arguments, by which a correction is known.
    values: tuple[str, ...] = ()


class Progress(BaseModel):
    """What a turn must still know after a restart."""

    written_at: datetime
    # When the model was last told the time.
    told_time_at: datetime
    # The ids of what the request is about, until code has looked them up for the model.
    about: list[str] = []
    steps: int = 0
    seconds: float = 0
    crashes: int = 0
    broken_answers: int = 0
    # A write was applied or proposed.
    wrote: bool = False
    # Something took effect with no tap, or the model has looked at what its cards did.
    acted: bool = False
    # The model has said that it did something.
    claimed: bool = False
    read_outside: bool = False
    # An earlier turn read outside text, and that or a summary of it is in this conversation.
    outside_in_context: bool = False
    # The mail that this turn has read.
    sources: list[str] = []
    answered: bool = False
    told_of_outage: bool = False
    started_over: bool = False
    # Those that no later write has made good.
    failed_writes: list[FailedWrite] = []
    # The routine that it is a run of, and why that run failed.
    routine: str | None = None
    fault: str | None = None


@dataclass(frozen=True)
class Opening:
    """The message that opens a turn."""

    content: list[Part]
    # The request in plain words, for summaries and for searching.
    plain_text: str
    # Other people's words in it, for searching.
    others: str = ""
    read_outside: bool = False
    # The mail that it draws on.
    sources: Sequence[str] = ()
    # The ids of what it is about: a button's item, or the one item of a message that it replies to.
    about: Sequence[str] = ()
    # Each is left out if it is the last that the conversation has heard under its heading.
    standing: Sequence[str] = ()


@dataclass
class Turn:
    id: int
    conversation: int
    prompt: Prompt
    messages: list[ModelMessage]
    progress: Progress
    # The `plain_text` of its opening, in which nobody's words stand but the owner's.
    request: str = ""

    @property
    def caller(self) -> Caller:
        progress = self.progress
        caller = Caller(
            Origin.CHAT,
            "agent",
            progress.written_at,
            read_outside=progress.read_outside,
            outside_in_context=progress.outside_in_context,
            sources=progress.sources,
        )
        if progress.routine:
            return replace(caller, origin=Origin.ROUTINE, name=f"routine:{progress.routine}")
        return replace(caller, own_words=self.request.partition(" ")[2])

    @property
    def holder(self) -> str:
        return holder_of(self.conversation)

    @property
    def unanswered_calls(self) -> list[ToolCall]:
        return self.messages[-1].calls


def holder_of(conversation: int) -> str:
    return f"conversation:{conversation}"


def conversation_of(holder: str) -> int:
    return int(holder.removeprefix("conversation:"))


async def open_turn(db: Reader) -> Turn | None:
    """The chat's unfinished turn, if there is one."""
    # +run: start from the few open turns, and not from every conversation of the chat.
    return await _turn(db, "turns.open AND +run IS NULL")


async def turn_of(db: Reader, run: str) -> Turn | None:
    """The one turn of a routine's run."""
    return await _turn(db, "conversations.id = (SELECT id FROM conversations WHERE run = ?)", run)


async def is_open(db: Reader, turn: Turn) -> bool:
    return bool(await db.value("SELECT open FROM turns WHERE id = ?", turn.id))


async def _turn(db: Reader, condition: str, *values: object) -> Turn | None:
    sql = "SELECT turns.*, prompt FROM turns JOIN conversations ON conversations.id = conversation"
    row = await db.one(f"{sql} WHERE {condition}", *values)
    if row is None:
        return None
    messages = await _messages(db, row["conversation"])
    progress = Progress.model_validate_json(row["progress"])
    prompt = Prompt.model_validate_json(row["prompt"])
    request = await db.value("SELECT gist FROM history WHERE turn = ? ORDER BY id LIMIT 1", row["id"])
    return Turn(row["id"], row["conversation"], prompt, messages, progress, request or "")


async def begin(
    tx: Tx, prompt: Prompt, progress: Progress, opening: Opening, withheld: Withheld, zone: ZoneInfo
) -> Turn:
    """Start a turn, in a new conversation if the last is large, stale, heavy with files or of another prompt.

    One that has read mail which is sealed by now is left behind, and not even a summary of it is carried on.
    """
    last = await tx.one(f"SELECT id, open, size, last_at, prompt = ? AS same_prompt {_LAST}", _stored(prompt))
    if last and (not last["open"] or await withheld.taints(tx, holder_of(last["id"]))):
        last = None
    files = attachments.pointed_to(opening.content)
    carried_over = []
    messages = []
    if last and await _can_go_on(tx, last, files):
        conversation = last["id"]
        messages = await _messages(tx, conversation)
        progress.outside_in_context = await _holds_outside_text(tx, conversation)
    else:
        conversation = await _new_conversation(tx, prompt)
        if last:
            progress.outside_in_context = await _has_read_outside_text(tx, last["id"])
            carried_over = await _carry_over(tx, last["id"], conversation, zone)
    content = [*carried_over, *_unheard(opening.standing, messages), *opening.content]
    turn = await _new_turn(tx, conversation, prompt, messages, progress)
    turn.request = opening.plain_text
    await append(tx, turn, ModelMessage(role="user", content=content), opening.plain_text, opening.others)
    await captures.hold(tx, turn.id, files)
    await note_sources(tx, turn, opening.sources)
    return turn


def _unheard(facts: Sequence[str], messages: Sequence[ModelMessage]) -> list[Part]:
    parts: list[Part] = []
    for fact in facts:
        heading = f"<context>{fact.partition(':')[0]}:"
        block = f"<context>{fact}</context>"
        last = next((each.text for each in reversed(messages) if each.role == "user" and heading in each.text), "")
        if block not in last:
            parts.append(TextPart(text=block))
    return parts


async def _holds_outside_text(db: Reader, conversation: int) -> bool:
    """Its last turn knows, since each hands that on to the next."""
    last = "SELECT turn FROM history WHERE conversation = ? ORDER BY id DESC LIMIT 1"
    stored = await db.value(f"SELECT progress FROM turns WHERE id = ({last})", conversation)
    if stored is None:
        return False
    progress = Progress.model_validate_json(stored)
    return progress.read_outside or progress.outside_in_context


async def _has_read_outside_text(db: Reader, conversation: int) -> bool:
    turns = "SELECT turn FROM history WHERE conversation = ?"
    sql = f"SELECT 1 FROM turns WHERE id IN ({turns}) AND json_extract(progress, '$.read_outside') LIMIT 1"
    return await db.one(sql, conversation) is not None


async def note_sources(tx: Tx, turn: Turn, sources: Collection[str]) -> None:
    """The turn draws on this mail, and so does the rest of its conversation."""
    if sources:
        turn.progress.sources = sorted({*turn.progress.sources, *sources})
        await provenance.record(tx, turn.holder, sources)
        await save(tx, turn)


def _stored(prompt: Prompt) -> str:
    return prompt.model_dump_json(exclude_none=True)


async def _can_go_on(tx: Tx, conversation: Row, new_files: Sequence[int]) -> bool:
    longest_pause = LONG_PAUSE if conversation["size"] < LARGE else PAUSE
    is_stale = tx.now - instant(conversation["last_at"]) >= longest_pause
    if is_stale or conversation["size"] >= LARGEST or not conversation["same_prompt"]:
        return False
    return not await captures.too_heavy(tx, conversation["id"], new_files)


async def begin_run(tx: Tx, run: str, prompt: Prompt, progress: Progress, opening: Opening) -> Turn:
    """Start a routine's run, in a conversation of its own."""
    turn = await _new_turn(tx, await _new_conversation(tx, prompt, run), prompt, [], progress)
    content = [*_unheard(opening.standing, []), *opening.content]
    await append(tx, turn, ModelMessage(role="user", content=content), opening.plain_text)
    return turn


async def _new_turn(
    tx: Tx, conversation: int, prompt: Prompt, messages: list[ModelMessage], progress: Progress
) -> Turn:
    sql = "INSERT INTO turns (conversation, progress) VALUES (?, ?) RETURNING id"
    turn_id = await tx.value(sql, conversation, progress.model_dump_json())
    return Turn(turn_id, conversation, prompt, messages, progress)


async def append(tx: Tx, turn: Turn, message: ModelMessage, plain_text: str = "", others: str = "") -> None:
    body = json.dumps(message.model_dump(), ensure_ascii=False)
    await tx.run(
        "INSERT INTO history (conversation, turn, at, body, gist, others) VALUES (?, ?, ?, ?, ?, ?)",
        turn.conversation,
        turn.id,
        tx.now,
        body,
        one_line(plain_text, LONGEST_SEARCHED),
        one_line(others, LONGEST_SEARCHED),
    )
    sql = "UPDATE conversations SET size = size + ?, last_at = ? WHERE id = ?"
    await tx.run(sql, len(body), tx.now, turn.conversation)
    turn.messages.append(message)


async def save(tx: Tx, turn: Turn, *, ended: bool = False) -> None:
    sql = "UPDATE turns SET conversation = ?, progress = ?, open = ? WHERE id = ?"
    await tx.run(sql, turn.conversation, turn.progress.model_dump_json(), not ended, turn.id)
    if ended:
        rows = await said(tx, turn.id, turn.conversation)
        words = " ".join(f"{row['plain_text'].partition(' ')[2]} {row['others']}" for row in rows)
        await tx.run("INSERT OR REPLACE INTO history_index (rowid, words) VALUES (?, ?)", turn.id, fts.indexed(words))


async def said(db: Reader, turn: int, conversation: int) -> list[Row]:
    """A turn's request and answers. Each `plain_text` starts with one word for its speaker."""
    # +conversation: use the index on the turn, which has far fewer rows.
    sql = "SELECT id, at, gist AS plain_text, others FROM history WHERE turn = ? AND +conversation = ? AND gist != ''"
    return await db.all(f"{sql} ORDER BY id", turn, conversation)


async def erase_spent_files(db: Database) -> datetime | None:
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


async def start_over(tx: Tx, turn: Turn, zone: ZoneInfo) -> None:
    """Move a turn into a new conversation: its request, and in plain text what it has done so far."""
    sql = "SELECT body, gist AS plain_text, others FROM history WHERE turn = ? ORDER BY id"
    first, *rest = await tx.all(sql, turn.id)
    old = turn.conversation
    turn.conversation = await _new_conversation(tx, turn.prompt)
    turn.messages = []
    content = [*await _carry_over(tx, old, turn.conversation, zone), *_message(first["body"]).content]
    done = "\n".join(line for row in rest for line in _calls_and_results(_message(row["body"])))
    if done:
        content.append(TextPart(text=f"Calls already made for this request, cut short:\n{quoted(done)}"))
    await append(tx, turn, ModelMessage(role="user", content=content), first["plain_text"], first["others"])


def _calls_and_results(message: ModelMessage) -> Iterator[str]:
    for part in message.content:
        if isinstance(part, ToolCall):
            yield clip(json.dumps({"name": part.name, "input": part.arguments}), 600)
        elif isinstance(part, ToolResult):
            yield clip(json.dumps({"content": part.content}), 600)


async def forget(tx: Tx, conversation: int | None = None) -> None:
    """Close a conversation, by default the chat's, so that nothing is carried over from it."""
    await tx.run(f"UPDATE conversations SET open = 0 WHERE id = coalesce(?, (SELECT id {_LAST}))", conversation)


async def _new_conversation(tx: Tx, prompt: Prompt, run: str | None = None) -> int:
    sql = "INSERT INTO conversations (prompt, last_at, run) VALUES (?, ?, ?) RETURNING id"
    return int(await tx.value(sql, _stored(prompt), tx.now, run))


# Each turn reads its whole conversation again, which has at most about so many messages.
@lru_cache(600)
def _message(body: str) -> ModelMessage:
    return ModelMessage.model_validate(json.loads(body))


async def _messages(db: Reader, conversation: int) -> list[ModelMessage]:
    rows = await db.all("SELECT body FROM history WHERE conversation = ? ORDER BY id", conversation)
    return [_message(body) for (body,) in rows]


async def _carry_over(tx: Tx, old: int, new: int, zone: ZoneInfo) -> list[Part]:
    """The last lines said, cut short by code: it costs no call, and works while the model is down."""
    sql = "SELECT gist, at FROM history WHERE conversation = ? AND gist != '' ORDER BY id DESC LIMIT ?"
    rows = await tx.all(sql, old, SUMMARY_LINES)
    await provenance.pass_on(tx, holder_of(old), holder_of(new))
    if not rows:
        return []
    lines = []
    for time, said_then in groupby(reversed(rows), lambda row: show_brief(instant(row["at"]), zone)):
        lines += [english(time), *(clip(row["gist"], SUMMARY_LINE) for row in said_then)]
    ending = quoted("\n".join(lines))
    return [TextPart(text=f"How the previous conversation ended:\n{ending}")]
