"""A blanked mail's files and data without its suspect values. This blocks, and is for the reader process."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from email import policy
from email.message import EmailMessage

from tools.core.errors import Code, Failure
from tools.core.ical.folding import unfolded
from tools.core.privacy.sealing.blanks import blanked, holds_any
from tools.core.text.documents import DocumentFormat, format_of
from tools.core.text.i18n import tr
from tools.mail.content import documents, mime, structured
from tools.mail.content.parts import Parser, reading
from tools.mail.content.structured import Structured
from tools.mail.content.syntax import decoded
from tools.mail.letter import File
from tools.mail.triage.files import is_mail
from tools.mail.triage.sealing import blanked_letter

# These only tell one booking from another, and are shown to nobody.
_IDENTIFIERS = ("reservationNumber", "reservationId")
# The lines of a calendar that hold its times and ids.
_STRUCTURE = re.compile(r"(?i)(?:BEGIN|END|UID|SEQUENCE|DT\w+|TZ\w+|DURATION|RECURRENCE-ID|RRULE|RDATE|EXDATE)[;:]")
_COPIED = ("From", "To", "Cc", "Date", "Message-ID")


def blanked_file(file: File, values: Sequence[str], depth: int = 0) -> File:
    """A mail or a text file is rewritten. Any other file that holds a value must not leave, so that raises."""
    if not values:
        return file
    if is_mail(file):
        return replace(file, content=blanked_mail(file.content, values, depth + 1))
    if not _holds_any(file, values):
        return file
    if format_of(file.name, file.media_type) is DocumentFormat.TEXT and b"\0" not in file.content:
        # Byte for character, so that all else stays as it is in any charset but UTF-16.
        text = file.content.decode("latin-1")
        if file.name.lower().endswith(".ics"):
            text = unfolded(text)
        rewritten = replace(file, content=blanked(text, values).encode("latin-1"))
        if not _holds_any(rewritten, values):
            return rewritten
    raise cannot_blank()


def blanked_mail(raw: bytes, values: Sequence[str], depth: int = 0) -> bytes:
    """Written anew as plain text, since its own bytes may spell a value in any encoding and any of its parts."""
    if depth > mime.MAX_ATTACHED_DEPTH:
        raise cannot_blank()
    letter = blanked_letter(mime.parse(raw, None), values)
    with reading():
        headers = Parser().head(raw)
        message = EmailMessage(policy.SMTP.clone(cte_type="7bit"))
        for name in _COPIED:
            for value in headers.get(name.lower(), [])[:1]:
                message[name] = blanked(decoded(value), values)
        message["Subject"] = letter.head.subject
        message.set_content("\n\n".join(filter(None, (letter.text, letter.history))))
        for index, listed in enumerate(letter.head.attachments):
            file = blanked_file(mime.file_at(raw, index), values, depth)
            main, _, sub = listed.media_type.partition("/")
            if main in ("message", "multipart"):
                main, sub = "application", "octet-stream"
            message.add_attachment(file.content, main, sub, filename=listed.name)
        return message.as_bytes()


def blanked_data(raw: bytes, values: Sequence[str]) -> Structured:
    data = structured.read(raw)
    if not values:
        return data
    calendars = [_blanked_calendar(each.decode(), values).encode() for each in data.calendars]
    # Through JSON's own walk, which visits every object. A number in one may be a value too.
    linked = json.loads(json.dumps(data.linked_data), object_hook=lambda found: _blanked_object(found, values))
    return replace(data, calendars=calendars, linked_data=linked)


def _blanked_calendar(text: str, values: Sequence[str]) -> str:
    lines = unfolded(text).split("\n")
    return "\n".join(line if _STRUCTURE.match(line) else blanked(line, values) for line in lines)


def _blanked_object(found: dict[str, object], values: Sequence[str]) -> dict[str, object]:
    return {name: value if name in _IDENTIFIERS else _blanked_value(value, values) for name, value in found.items()}


def _blanked_value(value: object, values: Sequence[str]) -> object:
    if isinstance(value, list):
        return [_blanked_value(each, values) for each in value]
    if isinstance(value, str | int) and holds_any(str(value), values):
        return blanked(str(value), values)
    return value


def _holds_any(file: File, values: Sequence[str]) -> bool:
    """Nothing is found in a file that cannot be read, such as a picture."""
    is_text = format_of(file.name, file.media_type) is DocumentFormat.TEXT
    if is_text and holds_any(unfolded(file.content.decode("latin-1")), values):
        return True
    with suppress(Failure):
        return holds_any(documents.text_of(file), values)
    return False


def cannot_blank() -> Failure:
    sentence = tr(
        "An attachment holds what may be a login code or link. To send it on, open that mail in /inbox,"
        " and tap More and Show to assistant."
    )
    return Failure(Code.BLOCKED, sentence)
