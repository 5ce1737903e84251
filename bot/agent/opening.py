"""The message that opens a turn: when it was sent, what happened since, and what the owner wrote."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

from bot.agent import attachments, steps
from bot.agent.history import Opening
from bot.agent.models.messages import ModelMessage, Part, TextPart, user_text
from bot.capture import store as captures
from bot.chat import inbox
from bot.chat.inbox import Input
from bot.chat.incoming import Incoming
from tools.core.actions import model_updates
from tools.core.actions.dispatcher import Answer, Call
from tools.core.outbox import outbox
from tools.core.privacy.provenance import Withheld
from tools.core.storage.db import Reader, Tx
from tools.core.text.catalogues import WEEKDAYS
from tools.core.text.clean import clip, outside, quoted
from tools.core.time.times import iso
from tools.core.time.zones import Whereabouts

# Albums and forwards arrive in pieces.
SETTLE = timedelta(seconds=1)
# "In ten minutes" counts from the turn's first message, so messages written further apart get turns of their own.
TOGETHER = timedelta(seconds=60)
LONGEST_QUOTE = 2000


@dataclass(frozen=True)
class _RepliedTo:
    remark: str
    # The remark holds other people's text.
    outside: bool
    sources: Sequence[str] = ()
    # The id of the one thing that the message shows.
    about: str | None = None


def next_batch(waiting: Sequence[Input]) -> tuple[list[Input], datetime | None]:
    """The messages to take together, and the time before which more pieces may come."""
    batch = [each for each in waiting if abs(each.incoming.sent_at - waiting[0].incoming.sent_at) <= TOGETHER]
    pieces = [each.received_at for each in batch if each.incoming.forwarded or each.incoming.album]
    if not pieces:
        return batch, None
    return batch, max(pieces) + SETTLE


async def compose(tx: Tx, messages: Sequence[Input], where: Whereabouts, withheld: Withheld) -> Opening:
    batch = [each.incoming for each in messages]
    content: list[Part] = [TextPart(text=_context(await _situation(tx, batch[-1].sent_at, where)))]
    read_outside = False
    sources: list[str] = []
    about = [incoming.about for incoming in batch]
    for message in messages:
        incoming = message.incoming
        quote = await _replied_to(tx, incoming, withheld)
        remarks = [*_about_the_message(incoming, where.at(tx.now)), *await _about_an_edit(tx, incoming)]
        if quote:
            remarks.append(quote.remark)
            sources += quote.sources
            about.append(quote.about)
            read_outside |= quote.outside
        if file := await captures.take(tx, message):
            content.append(attachments.part_for(file))
            sources += file.sources
        read_outside |= bool(incoming.others_words or file)
        content.append(_words(incoming, remarks))
    plain_text = " / ".join(map(_plain_text, batch))
    others = " ".join(f"{incoming.others_words} {incoming.file_name}" for incoming in batch)
    return Opening(
        content, f"Owner: {plain_text}", others, read_outside, sources, list(dict.fromkeys(filter(None, about)))
    )


async def _situation(tx: Tx, sent_at: datetime, where: Whereabouts) -> list[str]:
    zone = where.at(tx.now)
    facts = [f"Sent: {_stamp(sent_at, zone)}, time zone {zone.key}"]
    for trip in where.as_of(tx.now).trips:
        end = f"until {_stamp(trip.until, trip.zone)}" if trip.until else "with no end set"
        if trip.start:
            facts.append(f"Trip from {_stamp(trip.start, trip.zone)} {end}. Times in it are in {trip.zone.key}.")
        else:
            facts.append(f"On a trip {end}. Later times that you give are in {where.home.key}.")
    if tx.now - sent_at > TOGETHER:
        facts.append(_late(tx.now, zone))
    for at, text in await model_updates.take(tx):
        facts.append(f"{_stamp(at, zone)}: {text}")
    return facts


def _words(incoming: Incoming, remarks: Sequence[str]) -> TextPart:
    pieces = []
    if remarks:
        pieces.append(_context(remarks))
    if incoming.own_words:
        pieces.append(incoming.own_words)
    if incoming.others_words:
        pieces.append(outside(incoming.others_words))
    return TextPart(text="\n".join(pieces))


def _plain_text(incoming: Incoming) -> str:
    if incoming.forwarded:
        return "(a forward)"
    if incoming.attachment:
        return f"({incoming.attachment}) {incoming.own_words}"
    return incoming.own_words


def of_run(words: str, due: datetime, now: datetime, zone: ZoneInfo, rules: str) -> Opening:
    facts = [f"A routine, due {_stamp(due, zone)}, time zone {zone.key}. {rules}"]
    if now - due > TOGETHER:
        facts.append(_late(now, zone))
    return Opening([TextPart(text=_context(facts)), TextPart(text=words)], f"Routine: {words}")


def late_note(now: datetime, zone: ZoneInfo) -> ModelMessage:
    return user_text(_context([_late(now, zone)]))


def looked_up(calls: Sequence[Call], answers: Sequence[Answer]) -> ModelMessage:
    parts = [_context(["Code has made these calls for this request, so that you can act at once."])]
    for call, answer in zip(calls, answers, strict=True):
        parts.append(f"{call.tool} {json.dumps(call.arguments)} gave:\n{steps.for_model(answer)}")
    return user_text("\n".join(parts))


def _late(now: datetime, zone: ZoneInfo) -> str:
    return f"It reaches you late. Now: {_stamp(now, zone)}"


def _context(facts: Sequence[str]) -> str:
    return "\n".join(["<context>", *facts, "</context>"])


def _stamp(moment: datetime, zone: ZoneInfo) -> str:
    return f"{WEEKDAYS[moment.astimezone(zone).weekday()]} {iso(moment, zone)}"


def _about_the_message(incoming: Incoming, zone: ZoneInfo) -> Iterator[str]:
    if incoming.forwarded and incoming.written_at:
        yield f"The owner forwarded this. It was written {_stamp(incoming.written_at, zone)}."
    elif incoming.forwarded:
        yield "The owner forwarded this."
    if remark := _about_the_attachment(incoming):
        yield remark
    if incoming.file_id:
        yield f"Its file id is {incoming.file_id}."


def _about_the_attachment(incoming: Incoming) -> str | None:
    if incoming.spoken:
        return "A voice note, transcribed, so names and numbers may be misheard."
    if incoming.shared and incoming.file:
        return "A recording, transcribed."
    if incoming.shared:
        return f"The owner shared a {incoming.attachment}."
    if incoming.file and not incoming.file_done:
        return f"It came with the {incoming.attachment} above, which is outside text."
    if not incoming.attachment or incoming.edited:
        return None
    unseen = f"It came with an attachment ({incoming.attachment}) that you cannot see."
    if incoming.file:
        return f"{unseen} The owner has been told why."
    return unseen


async def _about_an_edit(db: Reader, incoming: Incoming) -> list[str]:
    if not (incoming.edited and incoming.ref):
        return []
    first = await inbox.message_at(db, incoming.ref)
    before = ""
    if first and not first.edited:
        before = f" It was: {_fenced(first.text, bool(first.forwarded))}"
    return [f"A correction: the owner edited an earlier message.{before} Amend what was done for it."]


async def _replied_to(db: Reader, incoming: Incoming, withheld: Withheld) -> _RepliedTo | None:
    """It comes from our own rows, never from the text that Telegram quotes."""
    if incoming.reply_to is None:
        return None
    if ours := await outbox.quote_at(db, incoming.reply_to, withheld):
        remark = "In reply to a private message, which you cannot see"
        if ours.text:
            remark = f"In reply to {_fenced(ours.text, ours.outside)}"
        if ours.items:
            remark += f" It shows: {', '.join(ours.items)}"
        about = ours.items[0] if len(ours.items) == 1 else None
        return _RepliedTo(remark, ours.outside, ours.sources, about)
    if own := await inbox.message_at(db, incoming.reply_to):
        is_outside = bool(own.others_words)
        words = "\n".join(filter(None, [own.own_words, own.others_words])) or f"({own.attachment})"
        remark = f"In reply to what the owner sent earlier: {_fenced(words, is_outside)}"
        if own.file_id and not incoming.file_id:
            remark += f" Its file id is {own.file_id}."
        return _RepliedTo(remark, is_outside)
    return None


def _fenced(text: str, is_outside: bool) -> str:
    text = clip(text, LONGEST_QUOTE)
    if is_outside:
        return outside(text)
    return quoted(text)
