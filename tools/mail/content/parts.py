"""A mail's bytes as a tree of MIME parts, read by the stdlib's parser within limits that it lacks."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from email.message import Message
from email.parser import BytesFeedParser
from functools import cached_property
from typing import Any, cast

from tools.core.errors import Failure, invalid
from tools.core.text.i18n import deferred, tr
from tools.mail.content import charsets
from tools.mail.content.syntax import decoded

MAX_LINES = 700_000
MAX_PARTS = 1000
MAX_NESTING = 30
# The parser tries every line against the boundary of each part around it.
MAX_LINES_TIMES_NESTING = 3_000_000
MAX_HEAD_BYTES = 500_000
MAX_HEADERS = 20_000
MAX_HEADER_CHARACTERS = 32_000
# The parser of parameters is quadratic, and each boundary is compiled to a pattern.
MAX_PARAMETERS = 40
MAX_PARAMETER_CHARACTERS = 4000
MAX_BOUNDARY = 250

Headers = dict[str, list[str]]

# Given a mail whole, the parser copies it at four bytes a character.
_CHUNK = 65_536
_BLANK_LINE = re.compile(rb"\n\r?\n|\Z")
_TO_LAST_HEADER = re.compile(rb"(?:.*\n)*[!-9;-~]++[ \t]*+:.*(?:\n[ \t].*)*")
_LINE_START = re.compile(rb"^(?:([!-9;-~]++)[ \t]*+:|(?![ \t]))", re.MULTILINE)
_LABEL = re.compile(rb"(?im)^(?:content-type:|[ \t]).{0,200}?charset=\"?([\w-]+)")
# How much of a mail's text helps to tell the charset of its head.
_SAMPLE = 20_000
_PADDED_BREAK = re.compile(r"=[ \t]++(?=\r?\n)")
_META_CHARSET = re.compile(rb"<meta[^<>]{0,200}charset=[\"']?([\w-]+)", re.IGNORECASE)


_BROKEN = deferred("This mail is broken and cannot be read.")
_TOO_MANY = {
    "lines": deferred("This mail has too many lines to read."),
    "headers": deferred("This mail has too many headers to read."),
    "parts": deferred("This mail has too many parts to read."),
    "nesting": deferred("This mail has too many nested parts to read."),
}


@contextmanager
def reading(sentence: str = _BROKEN) -> Iterator[None]:
    """The boundary of every reading of a stranger's bytes. Other errors may quote the mail, so none gets past."""
    try:
        yield
    except (Failure, MemoryError):
        raise
    except Exception:
        raise invalid(tr(sentence)) from None


class Parser:
    """Counts across a mail and the mails attached to it."""

    def __init__(self) -> None:
        self.lines = self.parts = self.headers = 0

    def head(self, raw: bytes) -> Headers:
        return self._parse(_mended(raw)[0]).headers

    def tree(self, raw: bytes) -> "Part":
        return self._parse(b"".join(_mended(raw)))

    def _parse(self, raw: bytes) -> "Part":
        self.lines += 1 + raw.count(b"\n") + raw.count(b"\r") - raw.count(b"\r\n")
        _limit(self.lines, MAX_LINES, "lines")
        parser = BytesFeedParser(lambda: Part(self))
        for start in range(0, len(raw), _CHUNK):
            parser.feed(raw[start : start + _CHUNK])
        return parser.close()


class Part(Message):
    """The parser calls the overridden methods as it goes, so it stops at the first limit that is passed."""

    def __init__(self, parser: Parser) -> None:
        super().__init__()
        self.headers: Headers = {}
        self._parser = parser
        self._depth = 0

    def set_raw(self, name: str, value: str) -> None:
        self._parser.headers += 1
        _limit(self._parser.headers, MAX_HEADERS, "headers")
        written = value[:MAX_HEADER_CHARACTERS].encode(errors="surrogateescape").translate(None, b"\r\n")
        name = name.lower()
        value = written.decode(errors="replace").strip()
        self.headers.setdefault(name, []).append(value)
        if name == "received" and "authentication-results" in self.headers:
            # What lies below is from an earlier hop, so a gap parts it from the results of the owner's server.
            self.headers["authentication-results"].append("")
        if name.startswith("content-"):
            super().set_raw(name, ";".join(value[:MAX_PARAMETER_CHARACTERS].split(";")[:MAX_PARAMETERS]))

    def attach(self, payload: Any) -> None:
        payload._depth = self._depth + 1
        self._parser.parts += 1
        _limit(self._parser.parts, MAX_PARTS, "parts")
        _limit(payload._depth, min(MAX_NESTING, MAX_LINES_TIMES_NESTING // self._parser.lines), "nesting")
        super().attach(payload)

    def set_payload(self, payload: Any, charset: Any = None) -> None:
        """RFC 2045 lets a relay pad a soft line break with spaces, which the stdlib would leave in the text."""
        padded = self.get("content-transfer-encoding", "").lower() == "quoted-printable"
        super().set_payload(_PADDED_BREAK.sub("=", payload) if padded else payload, charset)

    def get_content_type(self) -> str:
        """An attached mail stays a file. The parser would open it without undoing its base64."""
        named = super().get_content_type()
        if not named.startswith("message/"):
            return named
        return "application/octet-stream"

    def get_boundary(self, failobj: Any = None) -> Any:
        boundary = self.parameter("boundary").rstrip()
        if 0 < len(boundary) <= MAX_BOUNDARY:
            return boundary
        return failobj

    def parameter(self, name: str, header: str = "content-type") -> str:
        if name not in self.get(header, "").lower():
            return ""
        try:
            value = self.get_param(name, "", header)
        except (TypeError, ValueError):
            # RFC 2231 pieces that are numbered wrongly.
            return ""
        if isinstance(value, tuple):
            return charsets.decode(value[2].encode("latin-1", "replace"), value[0] or "")
        return value

    def parsed(self, raw: bytes) -> "Part":
        """The MIME entity that this part wraps."""
        return self._parser.tree(raw)

    def made(self, media_type: str, content: bytes, filename: str = "") -> "Part":
        """A part for what this one wraps in a form other than MIME."""
        self._parser.parts += 1
        _limit(self._parser.parts, MAX_PARTS, "parts")
        part = Part(self._parser)
        part["content-type"] = f"{media_type}; charset=utf-8"
        part.content = content
        part.filename = filename
        return part

    @property
    def children(self) -> "list[Part]":
        if not self.is_multipart():
            return []
        return cast(list[Part], self.get_payload())

    @cached_property
    def media_type(self) -> str:
        named = re.match(r"[\w.+-]{1,60}/[\w.+-]{1,100}", super().get_content_type(), re.ASCII)
        if named and (self.children or not named[0].startswith("multipart/")):
            return named[0]
        return "text/plain"

    @property
    def content_id(self) -> str:
        return self.get("content-id", "").strip("<> ")

    @cached_property
    def filename(self) -> str:
        return decoded(self.parameter("filename", "content-disposition") or self.parameter("name"))

    @cached_property
    def content(self) -> bytes:
        return cast(bytes, self.get_payload(decode=True))

    @cached_property
    def text(self) -> str:
        label = self.parameter("charset") or (meta_charset(self.content) if self.media_type == "text/html" else "")
        return charsets.decode(self.content, label)


def meta_charset(html: bytes) -> str:
    declared = _META_CHARSET.search(html, 0, 4096)
    return declared[1].decode() if declared else ""


def _mended(raw: bytes) -> tuple[bytes, bytes]:
    """The head and the rest. The parser would end the head at a broken line, and so miss a second From below it."""
    raw = raw.removeprefix(b"\xef\xbb\xbf").lstrip(b"\r\n")
    if b"\n" not in raw:
        raw = raw.replace(b"\r", b"\n")
    end = next(_BLANK_LINE.finditer(raw)).start()
    _limit(end, MAX_HEAD_BYTES, "headers")
    if not (head := _TO_LAST_HEADER.match(raw, 0, end)):
        raise invalid(tr("This is not a mail: it has no headers."))
    lines = _LINE_START.sub(lambda line: (line[1] or b"Broken") + b":", head[0].replace(b"\r", b""))
    rest = raw[head.end() :]
    return _in_utf8(lines, rest[:_SAMPLE]), rest


def _in_utf8(head: bytes, text: bytes) -> bytes:
    """Old programs write headers in the charset of the text. A subject alone is too short to guess that from."""
    if _is_utf8(head):
        return head
    lines = head.split(b"\n")
    foreign = [line for line in lines if not _is_utf8(line)]
    sample = [line for line in text.splitlines() if not _is_utf8(line)]
    label = _LABEL.search(head + text)
    read = charsets.decode(b"\n".join(foreign + sample), label[1].decode() if label else "")
    mended = dict(zip(foreign, read.encode().split(b"\n"), strict=False))
    return b"\n".join(mended.get(line, line) for line in lines)


def _is_utf8(content: bytes) -> bool:
    return content.decode(errors="ignore").encode() == content


def _limit(count: int, most: int, things: str) -> None:
    if count > most:
        raise invalid(tr(_TOO_MANY[things]))
