"""The message that opens a turn: when it was sent, what happened since, and what the owner wrote."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

from bot.agent import attachments
from bot.agent.history import text_block
from bot.capture import store as captures
from bot.chat import inbox
from bot.chat.inbox import Input
from bot.chat.incoming import Incoming
from tools.core.actions import model_updates
from tools.core.outbox import outbox
from tools.core.outbox.outbox import SentMessage
from tools.core.storage.db import Reader, Tx
from tools.core.text.clean import clip, outside, quoted
from tools.core.time.times import WEEKDAYS, iso
from tools.core.time.zones import Whereabouts
from tools.core.tool import Json

# Albums and forwards arrive in pieces.
SETTLE = timedelta(seconds=1)
# "In ten minutes" counts from the turn's first message, so messages written further apart get turns of their own.
TOGETHER = timedelta(seconds=60)
LONGEST_QUOTE = 2000


@dataclass(frozen=True)
class Opening:
    content: list[Json]
    plain_text: str
    # Other people's words in it, for searching.
    others: str
    read_outside: bool
    sources: list[str]


def next_batch(waiting: Sequence[Input]) -> tuple[list[Input], datetime | None]:
    """The messages to take together, and the time before which more pieces may come."""
    batch = [each for each in waiting if abs(each.incoming.sent_at - waiting[0].incoming.sent_at) <= TOGETHER]
    pieces = [each.received_at for each in batch if each.incoming.forwarded or each.incoming.album]
    return batch, max(pieces) + SETTLE if pieces else None


async def compose(tx: Tx, messages: Sequence[Input], where: Whereabouts) -> Opening:
    batch = [each.incoming for each in messages]
    zone = where.at(tx.now)
    facts = [f"Sent: {_stamp(batch[-1].sent_at, zone)}, time zone {zone.key}"]
    if where.until and tx.now <= where.until:
        facts.append(f"On a trip until {_stamp(where.until, zone)}. Later times that you give are in {where.home.key}.")
    if tx.now - batch[-1].sent_at > TOGETHER:
        facts.append(_late(tx.now, zone))
    facts += [f"{_stamp(at, zone)}: {text}" for at, text in await model_updates.take(tx)]
    blocks, read_outside, sources = [], False, []
    for message, incoming in zip(messages, batch, strict=True):
        shown = await outbox.shown_at(tx, incoming.reply_to) if incoming.reply_to else None
        sources += shown.sources if shown else []
        remarks, theirs = await _remarks(tx, incoming, shown, zone)
        if file := await captures.take(tx, message):
            blocks.append(attachments.block(file))
            sources += file.sources
        read_outside |= theirs or bool(incoming.others_words or file)
        parts = [_context(remarks) if remarks else "", incoming.own_words]
        parts += [outside(incoming.others_words)] if incoming.others_words else []
        blocks.append(text_block("\n".join(filter(None, parts))))
    plain_text = " / ".join(map(_plain_text, batch))
    others = " ".join(f"{incoming.others_words} {incoming.file_name}" for incoming in batch)
    return Opening([text_block(_context(facts)), *blocks], f"Owner: {plain_text}", others, read_outside, sources)


def _plain_text(incoming: Incoming) -> str:
    if incoming.forwarded:
        return "(a forward)"
    return f"({incoming.attachment}) {incoming.own_words}" if incoming.attachment else incoming.own_words


def of_run(prompt: str, due: datetime, now: datetime, zone: ZoneInfo, rules: str) -> list[Json]:
    facts = [f"A routine, due {_stamp(due, zone)}, time zone {zone.key}. {rules}"]
    return [text_block(_context(facts + [_late(now, zone)] * (now - due > TOGETHER))), text_block(prompt)]


def late_note(now: datetime, zone: ZoneInfo) -> Json:
    return text_block(_context([_late(now, zone)]))


def _late(now: datetime, zone: ZoneInfo) -> str:
    return f"It reaches you late. Now: {_stamp(now, zone)}"


def _context(facts: Sequence[str]) -> str:
    return "\n".join(["<context>", *facts, "</context>"])


def _stamp(moment: datetime, zone: ZoneInfo) -> str:
    return f"{WEEKDAYS[moment.astimezone(zone).weekday()]} {iso(moment, zone)}"


async def _remarks(db: Reader, incoming: Incoming, shown: SentMessage | None, zone: ZoneInfo) -> tuple[list[str], bool]:
    """What the model should know about a message, and whether that holds other people's text."""
    remarks, theirs = [], False
    if incoming.forwarded:
        written = f" It was written {_stamp(incoming.written_at, zone)}." if incoming.written_at else ""
        remarks.append(f"The owner forwarded this.{written}")
    if incoming.spoken:
        remarks.append("A voice note, transcribed, so names and numbers may be misheard.")
    elif incoming.shared:
        remarks.append("A recording, transcribed." if incoming.file else f"The owner shared a {incoming.attachment}.")
    elif incoming.file and not incoming.file_done:
        remarks.append(f"It came with the {incoming.attachment} above, which is outside text.")
    elif incoming.attachment and not incoming.edited:
        told = " The owner has been told why." if incoming.file else ""
        remarks.append(f"It came with an attachment ({incoming.attachment}) that you cannot see.{told}")
    if incoming.edited and incoming.ref:
        first = await inbox.message_at(db, incoming.ref)
        before = f" It was: {_fenced(first.text, bool(first.forwarded))}" if first and not first.edited else ""
        remarks.append(f"A correction: the owner edited an earlier message.{before} Amend what was done for it.")
    # Context comes from our own rows, never from the text that Telegram quotes.
    if shown:
        theirs = shown.outside
        text = _fenced(shown.text, theirs) if shown.text else "a private message, which you cannot see"
        remarks.append(f"In reply to {text}" + (f" It shows: {', '.join(shown.items)}" if shown.items else ""))
    elif incoming.reply_to and (own := await inbox.message_at(db, incoming.reply_to)):
        theirs = bool(own.others_words)
        words = "\n".join(filter(None, [own.own_words, own.others_words])) or f"({own.attachment})"
        remarks.append(f"In reply to what the owner sent earlier: {_fenced(words, theirs)}")
    return remarks, theirs


def _fenced(text: str, theirs: bool) -> str:
    return (outside if theirs else quoted)(clip(text, LONGEST_QUOTE))
