"""What a Telegram message carries besides words: a file, a place or a contact."""

import mimetypes

from bot.chat.incoming import Upload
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
    if (kind := next((kind for kind in _FILES if message.get(kind)), None)) is None:
        return None
    # A photo comes in several sizes, the largest last.
    file = message[kind][-1] if kind == "photo" else message[kind]
    usual_name, usual_type = next((named for flag, named in _STICKERS.items() if file.get(flag)), _FILES[kind])
    name, media_type = one_line(file.get("file_name", ""), 300), file.get("mime_type", usual_type).lower()
    if not name:
        stem, dot, suffix = usual_name.partition(".")
        guessed = mimetypes.guess_extension(media_type) if media_type not in (usual_type, *_VAGUE) else None
        # The pieces of an album may end up side by side in one mail.
        number = f"-{message['message_id']}" if "media_group_id" in message else ""
        name = f"{stem}{number}{guessed or dot + suffix}"
    if media_type in _VAGUE:
        guessed, packed = mimetypes.guess_type(name)
        media_type = guessed if guessed and not packed else _VAGUE[1]
    size, seconds = file.get("file_size", 0), file.get("duration", 0)
    return Upload(id=file["file_id"], name=name, media_type=media_type, size=size, seconds=seconds)


def shared(message: Json) -> str:
    """A place or a contact, in words."""
    if contact := message.get("contact"):
        return f"Contact: {full_name(contact)}, {contact.get('phone_number', '')}\n{contact.get('vcard', '')}".strip()
    venue = message.get("venue", {})
    if (place := venue.get("location") or message.get("location")) is None:
        return ""
    named = [venue[key] for key in ("title", "address") if venue.get(key)]
    position = f"latitude {place['latitude']}, longitude {place['longitude']}"
    return f"{'Place' if venue else 'Location'}: {', '.join([*named, position])}"


def full_name(person: Json) -> str:
    return " ".join(person[key] for key in ("first_name", "last_name") if person.get(key))
