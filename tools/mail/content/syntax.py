"""The grammar inside header values: encoded words, comments, quoted strings and address lists.

The stdlib's parsers for these are slow, recurse on comments, and differ between patch releases on broken lists.
"""

import binascii
import re
from collections.abc import Iterator
from itertools import groupby

from tools.core.text import one_line
from tools.mail.content import charsets
from tools.mail.letter import Person

MAX_PEOPLE = 500

_WORD = re.compile(r"=\?([^?\s*]{1,40})(?:\*[\w-]{1,20})?\?([bq])\?([^?]*+)\?=", re.IGNORECASE)
_WORDS = re.compile(rf"{_WORD.pattern}(?:\s*+{_WORD.pattern})*+", re.IGNORECASE)
_TOKEN = re.compile(r'"(?:[^"\\]|\\.)*+"|[^\s"()<>,;:=]+|\s+|.', re.DOTALL)
_IN_COMMENT = re.compile(r"\\.|[()]", re.DOTALL)


def decoded(value: str) -> str:
    """With RFC 2047's encoded words read."""
    return _WORDS.sub(_decode_words, value)


def _decode_words(run: re.Match[str]) -> str:
    texts = []
    for label, words in groupby(_WORD.findall(run[0]), lambda word: word[0].lower()):
        # Joined before decoding, since senders split a character between two words.
        try:
            content = b"".join(_word_bytes(kind, data.encode()) for _, kind, data in words)
        except binascii.Error:
            return run[0]
        texts.append(charsets.decode(content, label))
    return "".join(texts)


def _word_bytes(kind: str, data: bytes) -> bytes:
    return binascii.a2b_qp(data, header=True) if kind in "qQ" else binascii.a2b_base64(data + b"==")


def tokens(value: str) -> Iterator[str]:
    """Whole comments, whole quoted strings, words, spaces and single signs. A bare `"` or `(` was never closed."""
    position, closable = 0, True
    while match := _TOKEN.match(value, position):
        end = match.end()
        if match[0] == '"':
            # No later quote can close either, and trying each would be quadratic.
            value = value[:end] + value[end:].replace('"', "'")
        elif match[0] == "(" and closable:
            closed = _comment_end(value, position)
            closable, end = closed is not None, closed or end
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
    return re.sub(r"\\(.)", r"\1", token[1:-1]) if len(token) > 1 and token[0] in '"(' else token


def people(value: str) -> tuple[Person, ...]:
    """Everyone in an address list. Words are decoded last, so a name can never become an address."""
    found: list[Person] = []
    words: list[str] = []
    angled: list[str] | None = None
    for token in [*tokens(value), ","]:
        if angled is not None:
            if token == ":":
                angled.clear()
            elif token in (">", ",", ";"):
                found.append(_person("".join(angled), words))
                words, angled = [], None
            elif token[0] not in "(<" and not token.isspace():
                angled.append(token)
        elif token == "<":
            angled = []
        elif token in (",", ";"):
            if bare := _bare_addresses(words):
                found += bare
                words = []
            elif "".join(words).strip():
                # An unquoted `Doe, John <john@example.com>`.
                words = [*words[-20:], token]
        elif token == ":" and not any("@" in word for word in words[-20:]):
            words = []
        else:
            words.append(token)
        if len(found) >= MAX_PEOPLE:
            break
    if not found and words:
        found.append(_person("", words))
    return tuple(person for person in found[:MAX_PEOPLE] if person.address or person.name)


def _bare_addresses(words: list[str]) -> list[Person]:
    if not any("@" in word and word[0] not in '"(' for word in words):
        return []
    chunks = "".join(word.replace(" ", "\0") if word[0] == '"' else word for word in words if word[0] != "(").split()
    addresses = [chunk.replace("\0", " ") for chunk in chunks if "@" in chunk and chunk[-1] != '"']
    name = [unquoted(word) for word in words if word[0] == "("][:1] if len(addresses) == 1 else []
    return [_person(address, name) for address in addresses[:MAX_PEOPLE]]


def _person(address: str, words: list[str]) -> Person:
    name = "".join(unquoted(word) if word[0] == '"' else word for word in words if word and word != '"')
    return Person(one_line(address, 320).lower(), one_line(decoded(name.strip(" \t,;")), 200))
