"""The text of an attachment. It blocks, and fails only with `Failure`."""

from tools.core.errors import invalid
from tools.core.text import documents
from tools.core.text.i18n import deferred, tr
from tools.mail.content import charsets, flat, head, mime
from tools.mail.content.html import dom
from tools.mail.content.html.markup import flatten
from tools.mail.content.parts import Parser, Part, meta_charset, reading
from tools.mail.letter import File


def text_of(file: File) -> str:
    name = file.name.lower()
    part = Part(Parser())
    part["content-type"] = file.media_type or "application/octet-stream"
    charset = part.parameter("charset")
    if len(file.content) > documents.MAX_BYTES:
        raise invalid(tr("This file is too large to read."))
    with reading(deferred("This file is broken and cannot be read.")):
        if name.endswith(".eml") or part.media_type in ("message/rfc822", "message/global"):
            return _mail(file.content)
        if name.endswith(".ics") or part.media_type in ("text/calendar", "application/ics"):
            # Imported here, since the iCalendar library is slow to load.
            from tools.mail.content import invitation

            return documents.finished(invitation.describe(charsets.decode(file.content, charset)))
        if name.endswith((".html", ".htm")) or part.media_type == "text/html":
            html, cut = dom.Allowance().html(charsets.decode(file.content, charset or meta_charset(file.content)))
            text = flat.tidy(flatten(html)[0])
            return documents.finished(f"{text}\n\n{documents.CUT}" if cut else text)
    return documents.text_of(file.name, file.media_type, file.content, charsets.codec(charset))


def _mail(raw: bytes) -> str:
    letter = mime.parse(raw, None)
    fields = head.heading(Parser().head(raw), (each.name for each in letter.head.attachments))
    heading = "\n".join(f"{label}: {value}" for label, value in fields.items())
    return documents.finished("\n\n".join(filter(None, (heading, letter.text, letter.history))))
