"""The values of a model's settings, as people type them."""

import re
from typing import Annotated

from pydantic import BeforeValidator, Field

from tools.core.text.i18n import deferred

_AMOUNT = r"\$?\s*(\d{1,6}(?:[.,]\d+)?|\.\d+)\s*\$?"
_KINDS = {"picture": "pictures", "image": "pictures", "photo": "pictures", "pdf": "pdfs", "text": "text"}


def _price(typed: str) -> tuple[float, float, float]:
    """In, out, and read from the cache. Without the last, the cache saves nothing, so the cap errs on the safe side."""
    found = [re.fullmatch(_AMOUNT, each.strip()) for each in str(typed).lower().replace("free", "0").split("/")]
    amounts = [float(each[1].replace(",", ".")) for each in found if each]
    if len(amounts) == len(found):
        match amounts:
            case [0]:
                return 0, 0, 0
            case [sent, written]:
                return sent, written, sent
            case [sent, written, cached]:
                return sent, written, cached
    raise ValueError(deferred("{setting} must be US dollars per million tokens in and out, like 0.3/1.2, or 0."))


def _tokens(typed: str) -> int:
    found = re.fullmatch(r"(\d{1,8})\s*(k?)", re.sub(r"[,._ ](?=\d{3}\b)", "", str(typed).strip().lower()))
    if found is None:
        raise ValueError(deferred("{setting} must be a number of tokens, like 32768 or 32k."))
    return int(found[1]) * (1000 if found[2] else 1)


def _seconds(typed: str) -> float:
    found = re.fullmatch(r"(\d{1,5}(?:\.\d+)?)\s*(?:(m|min|minutes?)|s|sec|seconds?)?", str(typed).strip().lower())
    if found is None:
        raise ValueError(deferred("{setting} must be seconds or minutes, like 90 or 10m."))
    return float(found[1]) * (60 if found[2] else 1)


def _kinds(typed: str) -> frozenset[str]:
    words = [word.removesuffix("s") for word in re.findall(r"\w+", typed.lower()) if word != "and"]
    if not words or not set(words) <= _KINDS.keys():
        raise ValueError(deferred("{setting} must be text, pictures, pdfs, or pictures,pdfs."))
    return frozenset(_KINDS[word] for word in words)


Prices = Annotated[tuple[float, float, float], BeforeValidator(_price)]
Context = Annotated[int, Field(ge=2000), BeforeValidator(_tokens)]
Seconds = Annotated[float, Field(gt=0), BeforeValidator(_seconds)]
Kinds = Annotated[frozenset[str], BeforeValidator(_kinds)]
