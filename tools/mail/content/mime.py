"""Reading a mail from its bytes. These functions block, and fail only with `Failure`."""

import re

from tools.core.errors import Code, Failure, invalid
from tools.core.text.documents import CUT, TEXT_SUFFIXES
from tools.core.text.i18n import tr
from tools.mail.content import bounce, charsets, envelopes, flat, head, history, structured
from tools.mail.content.html.dom import Allowance
from tools.mail.content.html.markup import flatten
from tools.mail.content.layout import Layout, arrange, name_of
from tools.mail.content.parts import Parser, Part, reading
from tools.mail.content.stubs import is_stub
from tools.mail.content.syntax import decoded
from tools.mail.letter import Attachment, File, Head, Letter

MAX_ATTACHED_DEPTH = 5

_TEXT_SUFFIXES = (*TEXT_SUFFIXES, ".ics", ".html", ".htm")

_BCC = re.compile(rb"(?im)^(?:resent-)?bcc[ \t]*:.*(?:\n[ \t].*)*\n?")


def parse(raw: bytes, authority: str | None) -> Letter:
    """`authority` is the id with which the owner's mail server signs its Authentication-Results."""
    with reading():
        reader = _Reader()
        root = reader.parser.tree(raw)
        if envelopes.is_encrypted(root):
            raise invalid(tr("It is encrypted, and I have no key."))
        layout = arrange(root)
        files = tuple(Attachment(name_of(part), part.media_type, len(part.content)) for part in layout.attachments())
        top = head.read(root.headers, authority, files)
        found = {
            "bounce": bounce.read(root.headers, top.sender, layout),
            "invitation": structured.invitation_in(layout),
            "automatic": top.automatic or layout.is_reaction,
        }
        top = top.model_copy(update=found)
        text, quoted = history.split(reader.read(layout, 0), top.subject, top.author)
        return Letter(top, text, quoted, "\n\n".join(filter(None, reader.unseen)), structured.is_in(layout))


def parse_head(raw: bytes, authority: str | None) -> Head:
    """`raw` may end anywhere after the headers. Attachments are not listed."""
    with reading():
        return head.read(Parser().head(raw), authority)


def file_at(raw: bytes, index: int) -> File:
    """A text file that is not UTF-8 keeps its charset in the media type, as in `text/csv; charset=cp1251`."""
    with reading():
        parts = arrange(Parser().tree(raw)).attachments()
        if not 0 <= index < len(parts):
            raise no_such_attachment()
        part = parts[index]
        codec = charsets.codec(part.parameter("charset"))
        charset = "" if codec == "utf-8-sig" else f"; charset={codec}"
        return File(name_of(part), part.media_type + charset, part.content)


def no_such_attachment() -> Failure:
    return Failure(Code.NOT_FOUND, tr("That mail has no such attachment."))


def without_bcc(raw: bytes) -> bytes:
    """For a copy that is forwarded whole. The owner's own copy of a sent mail names who got it in secret."""
    raw = raw.lstrip(b"\r\n")
    blank_line = re.search(rb"\n\r?\n", raw)
    cut = blank_line.start() + 1 if blank_line else len(raw)
    return _BCC.sub(b"", raw[:cut]) + raw[cut:]


class _Reader:
    def __init__(self) -> None:
        self.parser = Parser()
        self.unseen: list[str] = []
        self._allowance = Allowance()

    def read(self, layout: Layout, depth: int) -> str:
        """The plain alternative, unless it is a stub and the HTML has text."""
        texts = {part: self._text(part) for part in (*layout.shown, *layout.alternatives)}
        # What both forms share, such as a list's footer, says nothing about either.
        plain = "\n".join(texts[part] for part in layout.plain if part not in layout.shown)
        rich = "\n".join(texts[part] for part in layout.shown if part not in layout.plain)
        chosen = layout.shown if rich.strip() and is_stub(plain, rich) else layout.plain
        text = "\n\n".join(filter(None, map(texts.pop, chosen)))
        self.unseen += texts.values()
        for part in layout.files:
            name = name_of(part).lower()
            if name.endswith(".eml"):
                self._attached_mail(part, depth + 1)
            elif part.media_type.startswith("text/") or name.endswith(_TEXT_SUFFIXES):
                self.unseen.append(self._text(part, is_file=True))
        return text

    def _attached_mail(self, part: Part, depth: int) -> None:
        try:
            root = self.parser.tree(part.content) if depth <= MAX_ATTACHED_DEPTH else None
        except Failure:
            root = None
        if root is None:
            self.unseen.append(self._text(part))
        else:
            self.unseen.append(flat.tidy(decoded(self._allowance.text(root.headers.get("subject", [""])[0])[0])))
            self.unseen.append(self.read(arrange(root), depth))

    def _text(self, part: Part, *, is_file: bool = False) -> str:
        if part.media_type.endswith("html") or part.filename.lower().endswith((".html", ".htm")):
            html, cut = self._allowance.html(part.text)
            text, hidden = flatten(html)
            self.unseen.append(hidden)
        else:
            text, cut = self._allowance.text(part.text)
            if is_file:
                text = structured.prose_of(text)
            if part.parameter("format").lower() == "flowed":
                text = flat.unflow(text, delete_space=part.parameter("delsp").lower() == "yes")
        return flat.tidy(f"{text}\n\n{CUT}" if cut else text)
