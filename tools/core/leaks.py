"""The secret guard: finding secrets in text that a model wrote and that is about to leave."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from urllib.parse import unquote

from tools.core.login_scan import INVISIBLE, pattern
from tools.core.login_secrets import find_codes


class Kind(StrEnum):
    """Each completes "it holds …". The most telling comes first."""

    OWN = "one of your configured secrets"
    PRIVATE_KEY = "a private key"
    API_KEY = "an API key"
    CODE = "a one-time code"
    ENCODED = "a long encoded string"


@dataclass(frozen=True)
class Leak:
    kind: Kind
    # The whole secret, so that finding it in another text shows that its reader has it already.
    value: str = field(repr=False)


# A shorter value is a placeholder, and would match ordinary words.
_SHORTEST_OWN = 8
_SHORTEST_RUN = 32
_PRIVATE_KEY = (
    r"(?s)(?:-{4,5} ?BEGIN [A-Z\d ]{0,30}PRIVATE KEY|PuTTY-User-Key-File-\d)"
    r".*?(?:END [A-Z\d ]{0,30}PRIVATE KEY(?: BLOCK)?-{0,5}|\Z)|AGE-SECRET-KEY-1[A-Z\d]{20,}"
)
_API_KEY = r"""(?xa)
    (?<![A-Za-z\d])
    (?: sk-(?:ant|proj|svcacct|admin|or)-[\w-]{16,} | sk-[A-Za-z\d]{20,}
      | (?:AKIA|ASIA)[A-Z\d]{16,}
      | AIza[\w-]{30,} | (?:GOCSPX-|ya29\.|1//0)[\w-]{16,}(?:\.[\w-]+)*
      | gh[pousr]_[A-Za-z\d]{20,} | github_pat_\w{20,} | glpat-[\w-]{20,}
      | (?:xox[a-z]|xapp)-\d[\w-]{10,}
      | (?:[sr]k_(?:live|test)|whsec)_[A-Za-z\d]{16,}
      | (?:npm|hf|shpat|dop_v1|gsk)_[A-Za-z\d]{30,} | pypi-AgE[\w-]{30,} | SG\.[\w-]{20,24}\.[\w-]{30,}
      | (?<![_-]) eyJ[\w-]{8,}+\.eyJ[\w-]{4,}+\.[\w-]* )
    | (?<!\d) \d{6,12}:AA[\w-]{30,}
"""
_RUN = r"[A-Za-z\d+/_-]"
# A run goes on over a line break if the next line is nothing but more of it.
_RUNS = rf"(?a){_RUN}{{16,}}+(?:[ \t]*+\r?\n[> \t]*+{_RUN}++(?==*[ \t]*(?:\r?\n|\Z)))*+={{0,2}}"
_LINK = r"(?i)(?:://|www\.)[^\s<>\"]+"


def find(text: str, own: Sequence[str]) -> list[Leak]:
    found: dict[Leak, None] = {}
    # The values found so far, without marks. Another reading of one of them is not another secret, and as it is
    # not written that way anywhere it could never be exempt.
    known: set[str] = set()
    for reading in _readings(text):
        leaks = list(_leaks(reading, own))
        found |= dict.fromkeys(leak for leak in leaks if _bare(leak.value) not in known)
        known |= {_bare(leak.value) for leak in leaks}
    return sorted(found, key=lambda leak: list(Kind).index(leak.kind))


def _readings(text: str) -> list[str]:
    visible = pattern(f"[\x00-\x08\x7f{INVISIBLE}]").sub("", text)
    readings = [text, visible]
    for decoded in (visible, unquote(visible), unquote(unquote(visible))):
        # Many keys have an underscore of their own, so it is taken for a mark only last.
        unmarked = pattern(r"[*`~\\]|\|\|").sub("", decoded)
        readings += [decoded, unmarked, unmarked.replace("__", ""), unmarked.replace("_", "")]
    return list(dict.fromkeys(readings))


def _bare(value: str) -> str:
    return pattern(r"[\W_]").sub("", value)


def _leaks(text: str, own: Sequence[str]) -> Iterator[Leak]:
    for secret in own:
        if len(secret) >= _SHORTEST_OWN and (letters := "".join(secret.split())):
            # App passwords are shown in groups, and work with or without what separates them.
            spread = r"[\s-]{0,3}".join(map(re.escape, letters.replace("-", "") or letters))
            yield from (Leak(Kind.OWN, match) for match in re.findall(spread, text, re.IGNORECASE))
    for kind, shape in ((Kind.PRIVATE_KEY, _PRIVATE_KEY), (Kind.API_KEY, _API_KEY)):
        yield from (Leak(kind, match) for match in pattern(shape).findall(text))
        text = pattern(shape).sub(" ", text)
    yield from (Leak(Kind.CODE, _as_written(code, text)) for code in find_codes(text))
    yield from (Leak(Kind.ENCODED, run) for run in pattern(_RUNS).findall(text) if _is_encoded(run))


def _as_written(code: str, text: str) -> str:
    wide = "".join(chr(ord(c) + 0xFEE0) if "!" <= c <= "~" else c for c in code)
    return wide if code not in text and wide in text else code


def _is_encoded(run: str) -> bool:
    run = pattern(r"[\s>=]").sub("", run)
    if any(not digits.isdigit() or len(digits) > 40 for digits in pattern(r"[\da-fA-F]{32,}").findall(run)):
        return True
    # Words, names and numbers come in long pieces of one kind; encoded data changes kind every few characters.
    pieces = pattern(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+").findall(run)
    return (
        _has_dense_stretch(pieces)
        and run not in (run.lower(), run.upper())
        or any(
            _has_dense_stretch(pattern(r"\d+|\D+").findall(part)) for part in pattern(r"[A-Za-z\d]{32,}").findall(run)
        )
    )


def _has_dense_stretch(pieces: list[str]) -> bool:
    start = length = 0
    for end, piece in enumerate(pieces, 1):
        length += len(piece)
        while length - len(pieces[start]) >= _SHORTEST_RUN:
            length -= len(pieces[start])
            start += 1
        if length >= _SHORTEST_RUN and length < 2.6 * (end - start):
            return True
    return False
