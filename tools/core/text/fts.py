"""Text as the full-text index takes it, and anyone's words as a query for it."""

import re
import unicodedata
from functools import lru_cache

from tools.core.errors import invalid
from tools.core.text.clean import fold
from tools.core.text.i18n import english, ntr, tr

MOST_WORDS = 30
# From this length on, a word also finds those that begin with it: "booking" finds "bookings".
_PREFIX = 4
# Scripts without spaces between words, or with endings joined to them: Thai, Lao, Khmer, Japanese, Chinese, Korean.
_UNSPACED = re.compile("[\u0e01-\u0eff\u1780-\u17ff\u3005-\u3007\u3041-\u30fa\u30fc-\u30ff\u3400-\u9fff\uac00-\ud7a3]+")
# Letters that Unicode does not take apart into a base and an accent.
_PLAIN = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe"})
_WORD = re.compile(r"[^\W_]+")

# The shortest word that can be two in one, like "Radtour".
_LONG_WORD = re.compile(r"[A-Za-zÄÖÜäöüß]{7,}")
_LONGEST_COMPOUND = 50
_GERMAN = re.compile(r" (?:der|das|und|ist|für|mit|nicht|ihre?|Ihre?n?|Sie|wir|eine?|dein|anbei|zum|vom|bitte) ")
_NOT_GERMAN = re.compile(r"(?:tions?|ments?|ings?|ed|ly|ity|ies|[ae]nces?|[ai]ble|ive|ous|al)\Z")
# No German word begins so.
_NO_BEGINNING = re.compile(r"ungen|[bdfgkpt][bcdgkmpqtvxz]|c[^aehilor]|[hlmnr][^aeiouy]|ss|ch[^aeiorl]")


def words(text: str) -> list[str]:
    return _WORD.findall(folded(text))


def telling_words(title: str) -> list[str]:
    """Those that say what an event is about."""
    # Translators: never shown. Give the words of your language that say nothing of what an event is about.
    listed = tr("and the for with about call meeting appointment lunch dinner weekly")
    fillers = words(f"{listed} {english(listed)}")
    return [word for word in words(title) if word not in fillers and (len(word) > 2 or not word.isascii())][:10]


def folded(text: str) -> str:
    if text.isascii():
        return text.lower()
    return unicodedata.normalize(
        "NFC", re.sub(r"[^\x00-\x7f]+", lambda run: fold(run[0]).translate(_PLAIN), text.lower())
    )


def indexed(text: str) -> str:
    """An unspaced run becomes its overlapping pairs and its last character, so each character starts a token."""
    return _UNSPACED.sub(lambda run: f" {' '.join(run[0][n : n + 2] for n in range(len(run[0])))} ", folded(text))


def inner_words(text: str) -> str:
    """For the index, the ends of its German compounds, so that "kosten" finds "Nebenkostenabrechnung".

    With no dictionary, every end that could begin a word is taken. A query's word finds those that it begins.
    """
    found = set(_LONG_WORD.findall(text))
    if not _GERMAN.search(text):
        found = set(filter(_may_be_german, found))
    return " ".join(sorted({end for word in found if len(word) <= _LONGEST_COMPOUND for end in _ends(word)}))


def _may_be_german(word: str) -> bool:
    """Among other words, or alone in a subject or a file's name."""
    return (word[0].isupper() or len(word) >= 12) and not _NOT_GERMAN.search(word.lower())


@lru_cache(4096)
def _ends(word: str) -> tuple[str, ...]:
    word = folded(word)
    starts = range(3, len(word) - _PREFIX + 1)
    return tuple(word[start:] for start in starts if not _NO_BEGINNING.match(word, start))


def match(query: str) -> str | None:
    """An FTS5 expression for all words of `query`, in which nothing is an operator. None if it has no word."""
    pieces = _UNSPACED.sub(r" \g<0> ", folded(query)).split()
    phrases = list(dict.fromkeys(phrase for piece in pieces if (phrase := _phrase(piece))))
    if len(phrases) > MOST_WORDS:
        raise invalid(ntr("Search for at most {n} word.", "Search for at most {n} words.", MOST_WORDS))
    return f"({' AND '.join(phrases)})" if phrases else None


def _phrase(piece: str) -> str | None:
    if not _WORD.search(piece):
        return None
    if _UNSPACED.fullmatch(piece):
        if len(piece) == 1:
            return f'"{piece}"*'
        return f'"{" ".join(piece[n : n + 2] for n in range(len(piece) - 1))}"'
    # Inside quotes the index's own tokenizer cuts it up, so the query and the text are cut alike.
    quoted = re.sub(r'["\x00-\x1f\ud800-\udfff]', " ", piece)
    return f'"{quoted}"' + ("*" if len(_WORD.findall(piece)[-1]) >= _PREFIX else "")
