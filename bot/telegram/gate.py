"""The one gate for updates: the owner's private chat comes in, and all else gets silence and is not stored."""

from datetime import datetime

from bot.chat.incoming import Incoming
from bot.telegram import media
from tools.core.outbox import outbox
from tools.core.storage.db import instant, optional_instant
from tools.core.text.clean import one_line
from tools.core.tool import Json

ALLOWED_UPDATES = ["message", "edited_message", "callback_query", "stopped_message_generation"]
_ATTACHMENTS = (
    "photo",
    "voice",
    "audio",
    "video",
    "video_note",
    "animation",
    "document",
    "sticker",
    "story",
    "venue",
    "location",
    "contact",
    "poll",
    "dice",
    "checklist",
    "rich_message",
    "paid_media",
    "game",
    "invoice",
    "giveaway",
    "giveaway_winners",
)


def ref_of(bot_id: str, message_id: int) -> str:
    """Message and update ids start anew with another bot, so ours carry the bot's."""
    return f"{bot_id}:{message_id}"


def admit(update: Json, owner: int, bot_id: str, now: datetime) -> Incoming | None:
    key = ref_of(bot_id, update["update_id"])
    if tap := update.get("callback_query"):
        if not _is_owner(tap, tap.get("message", {}), owner):
            return None
        return Incoming(key=key, sent_at=now, text=tap.get("data", ""), tap=str(tap["id"]))
    if stop := update.get("stopped_message_generation"):
        # Stop under a draft names no user, but nobody else is in the owner's private chat.
        if not _is_owners_chat(stop, owner):
            return None
        return Incoming(key=key, sent_at=now, text="/stop")
    message = update.get("message") or update.get("edited_message")
    if not message or not _is_owner(message, message, owner):
        return None
    return _incoming(message, key, bot_id, edited="edited_message" in update)


def _incoming(message: Json, key: str, bot_id: str, *, edited: bool) -> Incoming | None:
    text = _text_of(message)
    attachment = next((kind for kind in _ATTACHMENTS if kind in message), None)
    if not text and not attachment:
        return None  # A service message, such as a pin.
    if edited and "location" in message:
        return None  # A live location has moved.
    replied = message.get("reply_to_message")
    origin = message.get("forward_origin", {})
    return Incoming(
        key=key,
        sent_at=instant(message.get("edit_date") or message["date"]),
        text=text,
        ref=ref_of(bot_id, message["message_id"]),
        edited=edited,
        forwarded=_origin(message),
        written_at=optional_instant(origin.get("date")),
        attachment=attachment,
        ours=str(origin.get("sender_user", {}).get("id")) == bot_id,
        digest=outbox.digest(message.get("text", "")),
        language=message["from"].get("language_code", ""),
        file=media.upload(message),
        shared=media.shared(message),
        album=message.get("media_group_id"),
        reply_to=ref_of(bot_id, replied["message_id"]) if replied else None,
    )


def _is_owner(event: Json, message: Json, owner: int) -> bool:
    return event.get("from", {}).get("id") == owner and _is_owners_chat(message, owner)


def _is_owners_chat(event: Json, owner: int) -> bool:
    chat = event.get("chat", {})
    return bool(chat.get("type") == "private" and chat.get("id") == owner)


def _text_of(message: Json) -> str:
    """The words, and after them the addresses that hide behind labels."""
    entities = message.get("entities") or message.get("caption_entities") or []
    hidden = [entity["url"] for entity in entities if entity.get("type") == "text_link"]
    return "\n".join([message.get("text") or message.get("caption") or "", *hidden])


def _origin(message: Json) -> str | None:
    if origin := message.get("forward_origin"):
        who = origin.get("sender_user") or origin.get("sender_chat") or origin.get("chat") or {}
        name = who.get("title") or media.full_name(who) or origin.get("sender_user_name") or "someone"
        return one_line(name, 150) or "someone"
    # The text of an inline bot's result is that bot's, though the owner sent it.
    return "an inline bot" if "via_bot" in message else None
