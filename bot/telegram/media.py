"""What a Telegram message carries besides words: a file, a place or a contact."""

import mimetypes

from bot.chat.incoming import POSITION, Upload
from tools.core.text.clean import one_line
from tools.core.tool import Json

# The name and media type of a file that comes without them. An animation comes as a document too.
_FILES = {
    "animation": ("animation.mp4", "video/mp4"),
    "document": ("file", ""),
    "photo": ("photo.jpg", "image/jpeg"),
    "video": ("video.mp4", "video/mp4"),
    "video_note": ("video.mp4", "video/mp4"),
    "audio": ("audio.mp3", "audio/mpeg"),
    "voice": ("voice.ogg", "audio/ogg"),
    "sticker": ("sticker.webp", "image/webp"),
}
_STICKERS = {"is_video": ("sticker.webm", "video/webm"), "is_animated": ("sticker.tgs", "application/gzip")}
_VAGUE = ("", "application/octet-stream")


def upload(message: Json) -> Upload | None:
    kind = next((kind for kind in _FILES if message.get(kind)), None)
    if kind is None:
        return None
    # A photo comes in several sizes, the largest last.
    file = message[kind][-1] if kind == "photo" else message[kind]
    usual_name, usual_type = next((named for flag, named in _STICKERS.items() if file.get(flag)), _FILES[kind])
    media_type = file.get("mime_type", usual_type).lower()
    name = one_line(file.get("file_name", ""), 300) or _made_up_name(message, usual_name, usual_type, media_type)
    if media_type in _VAGUE:
        media_type = _type_by_name(name)
    return Upload(
        id=file["file_id"],
        name=name,
        media_type=media_type,
        size=file.get("file_size", 0),
        seconds=file.get("duration", 0),
    )


def _made_up_name(message: Json, usual_name: str, usual_type: str, media_type: str) -> str:
    stem, dot, extension = usual_name.partition(".")
    suffix = dot + extension
    if media_type not in (usual_type, *_VAGUE):
        suffix = mimetypes.guess_extension(media_type) or suffix
    if "media_group_id" in message:
        # The pieces of an album may end up side by side in one mail.
        stem += f"-{message['message_id']}"
    return stem + suffix


def _type_by_name(name: str) -> str:
    guessed, packed = mimetypes.guess_type(name)
    if guessed is None or packed:
        return "application/octet-stream"
    return guessed


def shared(message: Json) -> str:
    """A place or a contact, in words."""
    if contact := message.get("contact"):
        return f"Contact: {full_name(contact)}, {contact.get('phone_number', '')}\n{contact.get('vcard', '')}".strip()
    venue = message.get("venue", {})
    if (place := venue.get("location") or message.get("location")) is None:
        return ""
    named = [venue[key] for key in ("title", "address") if venue.get(key)]
    position = POSITION.format_map(place)
    return f"{'Place' if venue else 'Location'}: {', '.join([*named, position])}"


def full_name(person: Json) -> str:
    return " ".join(person[key] for key in ("first_name", "last_name") if person.get(key))
