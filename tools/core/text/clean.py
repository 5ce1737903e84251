"""Making text that we did not write safe to show and to hand to a model."""

import re
import unicodedata

# Controls, bidi overrides, invisible separators, lone surrogates, the two that XML forbids, and tag characters.
_CONTROLS = (
    "\x00-\x08\x0b-\x1f\x7f-\x9f\u061c\u200b\u200e\u200f\u202a-\u202e\u2060-\u2069\ud800-\udfff\ufeff"
    "\ufffe\uffff\U000e0000-\U000e007f"
)
# The rest of what Unicode lets a font draw as nothing: hyphens, fillers, joiners and variation selectors.
_UNDRAWN = (
    "\xad\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u200c\u200d\u206a-\u206f\u3164\ufe00-\ufe0f\uffa0\ufff0-\ufffb"
    "\U0001bca0-\U0001bca3\U0001d173-\U0001d17a\U000e0080-\U000e0fff"
)
_CONTROL = re.compile(f"[{_CONTROLS}]")
_UNDRAWN_RUN = re.compile(f"[{_UNDRAWN}]+")

_EMOJI = "\xa9\xae\u203c\u2049\u2122\u2139\u2194-\u2bff\u3030\u303d\u3297\u3299\U0001f000-\U0001faff"
# Arabic, Syriac, N'Ko, the scripts of India and South-East Asia, and Mongolian.
_JOINING = "\u0600-\u0dff\u0f00-\u109f\u1780-\u18af\ufb50-\ufdff\ufe70-\ufefc"
_IDEOGRAPH = "\u3400-\u9fff\uf900-\ufaff\U00020000-\U000323af"
# The few such characters that change how their neighbours are drawn.
_NEEDED = re.compile(
    f"(?<=[{_EMOJI}])(?:\ufe0f?\u200d(?=[{_EMOJI}])|[\ufe0e\ufe0f])"
    "|(?<=[0-9#*])\ufe0f(?=\u20e3)"
    f"|(?<=[{_JOINING}])[\u200c\u200d]"
    "|(?<=[\u1820-\u18af])[\u180b-\u180f]"
    f"|(?<=[{_IDEOGRAPH}])[\ufe00-\ufe02\U000e0100-\U000e010f]"
)

# A bracket in any width, and what could be read as a tag's name after it.
_OPENING = re.compile(r"[<＜﹤](?=[\s/／⁄∕]*+([^<＜﹤]{6,40}))")
_FENCES = re.compile(r"(?:outside|quoted|context)(?![a-z0-9_])")
_LATIN_TWINS = str.maketrans("оοеѕіԁсх", "ooesidcx", "\u200c\u200d")


class Outside(str):
    """Fenced text that someone else wrote. The dispatcher finds it in a result by this type."""

    __slots__ = ()


class Retold(Outside):
    """Fenced text that a model may have written from other people's. An address in it never becomes clickable."""

    __slots__ = ()


def without_controls(text: str) -> str:
    """For names that are stored already, and that `clean` could change."""
    return _CONTROL.sub("", text)


def clean(text: str) -> str:
    """Without anything invisible, but for what emoji and scripts need."""
    text = without_controls(text)
    if text.isascii():
        return text
    return _UNDRAWN_RUN.sub(_needed_of, text)


def _needed_of(run: re.Match[str]) -> str:
    needed = _NEEDED.match(run.string, run.start())
    return needed[0] if needed else ""


def clip(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"


def clip_start(text: str, limit: int) -> str:
    """For a domain, whose end says whose it is."""
    return text if len(text) <= limit else "…" + text[1 - limit :]


def one_line(text: str, limit: int = 1000) -> str:
    return clip(" ".join(clean(text).split()), limit)


def fold(text: str) -> str:
    """The form in which case and accents no longer matter."""
    if text.isascii():
        return text.lower()
    return "".join(c for c in unicodedata.normalize("NFKD", text.casefold()) if not unicodedata.combining(c))


def outside(text: str) -> Outside:
    """Fence what came from other people: mail, invitations, forwards."""
    return Outside(_fence("outside", text))


def retold(text: str) -> Retold:
    return Retold(_fence("outside", text))


def quoted(text: str) -> str:
    """Fence what is replayed to a model without a tap, such as a reminder's text."""
    return _fence("quoted", text)


def _fence(tag: str, text: str) -> str:
    return f"<{tag}>{_OPENING.sub(_defused, clean(text))}</{tag}>"


def _defused(opening: re.Match[str]) -> str:
    if _FENCES.match(fold(opening[1]).lower().translate(_LATIN_TWINS)):
        return "‹"
    return opening[0]


def is_address(text: str) -> bool:
    """Whether it is one bare mail address."""
    return len(text) <= 254 and re.fullmatch(r"[\w.!#$%&'*+/=?^`{|}~-]+@[\w-]+(\.[\w-]+)+", text) is not None
