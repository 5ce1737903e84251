"""The grammar inside header values: encoded words, comments, quoted strings and address lists."""

import re
from collections.abc import Iterator
from email import utils
from email.errors import HeaderParseError
from email.header import decode_header

from tools.core.text.clean import one_line
from tools.mail.content import charsets
from tools.mail.letter import Person

MAX_PEOPLE = 500

# Patch releases that have this switch give up on a whole list for one flaw in it.
_LENIENT = {"strict": False} if getattr(utils, "supports_strict_parsing", False) else {}
_WORDS = re.compile(r"(?:=\?[^?\s]{1,60}\?[bq]\?[^?]*+\?=(?:\s++(?==\?))?)++", re.IGNORECASE)
_TOKEN = re.compile(r'"(?:[^"\\]|\\.)*+"|[^\s"()<>,;:=]+|\s+|.', re.DOTALL)
_IN_COMMENT = re.compile(r"\\.|[()]", re.DOTALL)


def decoded(value: str) -> str:
    """With RFC 2047's encoded words read. The stdlib gets only those: it garbles raw UTF-8 beside them."""
    return _WORDS.sub(_decode_words, value)


def _decode_words(run: re.Match[str]) -> str:
    try:
        words = decode_header(run[0])
    except HeaderParseError:
        return run[0]
    return "".join(charsets.decode(word, label.partition("*")[0]) for word, label in words if label)


def tokens(value: str) -> Iterator[str]:
    """Whole comments, whole quoted strings, words, spaces and single signs. A bare `"` or `(` was never closed."""
    position = 0
    closable = True
    while match := _TOKEN.match(value, position):
        end = match.end()
        if match[0] == '"':
            # No later quote can close either, and trying each would be quadratic.
            value = value[:end] + value[end:].replace('"', "'")
        elif match[0] == "(" and closable:
            closed = _comment_end(value, position)
            closable = closed is not None
            end = closed or end
        yield value[position:end]
        position = end


def _comment_end(value: str, start: int) -> int | None:
    depth = 0
    for match in _IN_COMMENT.finditer(value, start):
        depth += (match[0] == "(") - (match[0] == ")")
        if not depth:
            return match.end()
    return None


def unquoted(token: str) -> str:
    if len(token) > 1 and token[0] in '"(':
        return re.sub(r"\\(.)", r"\1", token[1:-1])
    return token


def people(value: str) -> tuple[Person, ...]:
    """Everyone in an address list. Words are decoded last, so a name can never become an address."""
    try:
        pairs = utils.getaddresses([_names_quoted(value)], **_LENIENT)
    except RecursionError:
        return ()
    # With no address at all, as in `From: MAILER-DAEMON`, what is written is a name.
    pairs = [pair for pair in pairs if "@" in pair[1]] or [(name or word, "") for name, word in pairs if name or word]
    return tuple(
        Person(one_line(address, 320).lower(), one_line(decoded(name), 200)) for name, address in pairs[:MAX_PEOPLE]
    )


def _names_quoted(value: str) -> str:
    """The stdlib would read `boss@example.com <eve@example.org>` as two people, and `Doe, Jo <jo@example.com>` too."""
    kept: list[str] = []
    start = 0
    addressed = False
    for token in tokens(value):
        if token == "<":
            name = "".join(unquoted(word) if word[0] == '"' else word for word in kept[start:] if word != '"')
            kept[start:] = [f'"{utils.quote(name.strip(" ,;"))}"']
        kept.append(token)
        if token in ("<", ">") or token in ((",", ";") if addressed else (":",)):
            start = len(kept)
            addressed = token == ">"
        elif "@" in token and token[0] not in '"(':
            addressed = True
    return "".join(kept)
