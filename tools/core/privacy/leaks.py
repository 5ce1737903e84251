"""The secret guard: finding secrets in text that a model wrote and that is about to leave."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from itertools import chain
from urllib.parse import unquote

from tools.core.privacy.sealing.scan import INVISIBLE, pattern
from tools.core.privacy.sealing.secrets import find_codes


class LeakKind(StrEnum):
    """The most telling comes first."""

    OWN = "own_secret"
    PRIVATE_KEY = "private_key"
    API_KEY = "api_key"
    CODE = "one_time_code"
    ENCODED = "encoded"


@dataclass(frozen=True)
class Leak:
    kind: LeakKind
    # The whole secret, so that finding it in another text shows that its reader has it already.
    value: str = field(repr=False)


# A shorter value is a placeholder, and would match ordinary words.
_SHORTEST_OWN = 8
_SHORTEST_RUN = 32
# Parcel numbers come close to this.
_LONGEST_NUMBER = 40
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
_CODE_IN_LINK = r"(?i)[?&#](?:otp|pin|(?:pass)?code)=(\d{4,10})\b"
_RUN = r"[A-Za-z\d+/_-]"
# A run goes on over a line break if the next line is nothing but more of it, and is no word.
_RUNS = (
    rf"(?a){_RUN}{{16,}}+"
    rf"(?:[ \t]*+\r?\n[> \t]*+(?!(?:[A-Z]?[a-z]++|-++)(?:\s|\Z)){_RUN}++(?==*+[ \t]*+(?:\r?\n|\Z)))*+={{0,2}}"
)
_REST_OF_LINK = r"(?a)(?:[?&#%=.,;:~@!]++[\w/+-]++)*+"
_PIECE = r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+"
_WORDS = r"(?:[A-Z]?[a-z]{2,}+)?+(?:[A-Z][a-z]{3,}+)*+\d*+"
UUID = r"[\da-fA-F]{8}(?:-[\da-fA-F]{4}){3}-[\da-fA-F]{12}"
_MARKS = r"[*`~\\]|\|\|"


def find(text: str, own: Sequence[str]) -> list[Leak]:
    visible = pattern(f"[\x00-\x08\x7f{INVISIBLE}]").sub("", text)
    unmarked = pattern(_MARKS).sub("", visible)
    readings = [_leaks(reading, own) for reading in dict.fromkeys((text, visible, unmarked))]
    if "_" in text:
        # Underscores are marks too, but without them a long file name would look encoded.
        for reading in (unmarked.replace("__", ""), unmarked.replace("_", "")):
            readings.append(leak for leak in _leaks(reading, own) if leak.kind is not LeakKind.ENCODED)
    readings.append(_escaped_leaks(visible, own))

    found: list[Leak] = []
    for leaks in readings:
        # Another reading of a secret is not another secret. Nobody wrote it that way, so it could never be exempt.
        known = set(map(_bare, found))
        found += dict.fromkeys(leak for leak in leaks if _bare(leak) not in known)
    return sorted(found, key=lambda leak: list(LeakKind).index(leak.kind))


def _bare(leak: Leak) -> tuple[LeakKind, str]:
    return leak.kind, pattern(r"[\W_]").sub("", leak.value)


def _escaped_leaks(text: str, own: Sequence[str]) -> Iterator[Leak]:
    """What only percent-decoding shows has the whole link for its value, since that is how others would have it."""
    for link in pattern(r"[^\s()<>\[\]\"]+").findall(text):
        if (decoded := unquote(unquote(link))) != link:
            leaks = chain(_leaks(decoded, own), _leaks(pattern(_MARKS).sub("", decoded).replace("://", " "), own))
            yield from (Leak(kind, link.strip("*_`~.,;:!?")) for kind in {leak.kind for leak in leaks})


def _leaks(text: str, own: Sequence[str]) -> Iterator[Leak]:
    for secret in own:
        if len(secret.strip()) >= _SHORTEST_OWN:
            yield from (
                Leak(LeakKind.OWN, match) for match in re.findall(_however_grouped(secret), text, re.IGNORECASE)
            )
    for kind, shape in ((LeakKind.PRIVATE_KEY, _PRIVATE_KEY), (LeakKind.API_KEY, _API_KEY)):
        yield from (Leak(kind, match) for match in pattern(shape).findall(text))
        text = pattern(shape).sub(" ", text)
    for code in dict.fromkeys(find_codes(text) + pattern(_CODE_IN_LINK).findall(text)):
        yield Leak(LeakKind.CODE, _as_written(code, text))
    yield from (Leak(LeakKind.ENCODED, run) for run in _encoded_runs(text))


def _however_grouped(secret: str) -> str:
    """An app password is shown in groups, and works with or without what separates them."""
    separator = r"[\s*_`~\\-]"
    letters = pattern(separator).sub("", secret)
    if len(letters) < _SHORTEST_OWN:
        return re.escape(secret)
    return f"{separator}{{0,6}}".join(map(re.escape, letters))


def _as_written(code: str, text: str) -> str:
    wide = "".join(chr(ord(c) + 0xFEE0) if "!" <= c <= "~" else c for c in code)
    return wide if not text.isascii() and wide in text else code


def _encoded_runs(text: str) -> Iterator[str]:
    end = 0
    for run in pattern(_RUNS).finditer(text):
        if run.end() > end and _is_encoded(run[0]):
            # With the rest of its link, so that nothing can be added to a link that is exempt.
            rest = pattern(_REST_OF_LINK).match(text, run.end())
            end = rest.end() if rest else run.end()
            yield text[run.start() : end]


def _is_encoded(run: str) -> bool:
    if pattern(rf"{UUID}|\d{{{_LONGEST_NUMBER + 1}}}").search(run):
        return True
    unwrapped = pattern(r"[\s>=]").sub("", run)
    # Account and parcel numbers are long too, but keep their few letters together. A list of them is not one run.
    unbroken = pattern(r"[\da-fA-F]{32,}").findall(unwrapped) + pattern(r"[\dA-Za-z]{32,}").findall(run)
    if any(len(pattern(r"\d\D").findall(part)) >= 3 for part in unbroken):
        return True
    # Names come in long pieces of one kind; base64 changes between capitals, small letters and digits all the time.
    parts = [part for part in pattern(r"[A-Za-z\d]{3,}").findall(unwrapped) if not pattern(_WORDS).fullmatch(part)]
    mixed = "".join(part for part in parts if part not in (part.lower(), part.upper()))
    return len(unwrapped) >= _SHORTEST_RUN and _is_dense(pattern(_PIECE).findall(mixed), _SHORTEST_RUN - 12)


def _is_dense(pieces: list[str], stretch: int) -> bool:
    """Whether, somewhere, that many characters come in short pieces."""
    start = length = 0
    for end, piece in enumerate(pieces, 1):
        length += len(piece)
        while length - len(pieces[start]) >= stretch:
            length -= len(pieces[start])
            start += 1
        if stretch <= length < 3 * (end - start):
            return True
    return False
