"""Making text that we did not write safe to show and to hand to a model."""

import re
import unicodedata

# Controls, bidi overrides, invisible separators, lone surrogates and tag characters. Joiners stay: emoji and
# several scripts need them.
_HIDDEN = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u061c\u200b\u200e\u200f\u202a-\u202e\u2060-\u2069\ud800-\udfff\ufeff"
    "\U000e0000-\U000e007f]"
)
_FENCE_TAG = re.compile(r"<(?=[\s/]*(?:outside|quoted|context)\b)", re.IGNORECASE)


class Outside(str):
    """Fenced text that someone else wrote. The dispatcher finds it in a result by this type."""

    __slots__ = ()


def clean(text: str) -> str:
    return _HIDDEN.sub("", text)


def clip(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"


def one_line(text: str, limit: int = 1000) -> str:
    return clip(" ".join(clean(text).split()), limit)


def fold(text: str) -> str:
    """The form in which case and accents no longer matter."""
    return "".join(c for c in unicodedata.normalize("NFKD", text.casefold()) if not unicodedata.combining(c))


def outside(text: str) -> Outside:
    """Fence what came from other people: mail, invitations, forwards."""
    return Outside(_fence("outside", text))


def quoted(text: str) -> str:
    """Fence what is replayed to a model without a tap, such as a reminder's text."""
    return _fence("quoted", text)


def _fence(tag: str, text: str) -> str:
    return f"<{tag}>{_FENCE_TAG.sub('‹', clean(text))}</{tag}>"


def is_address(text: str) -> bool:
    """Whether it is one bare mail address."""
    return len(text) <= 254 and re.fullmatch(r"[\w.!#$%&'*+/=?^`{|}~-]+@[\w-]+(\.[\w-]+)+", text) is not None
