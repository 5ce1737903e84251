"""The owner's language: gettext lookups for all that the owner reads.

A message is a whole sentence or label in English, with named `{placeholders}`. It is never joined from fragments, and
no code compares or patches its result. What only a model, the door or the log reads does not come through here. Where
both read the same words, `english` or `in_english` gives the model's.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from datetime import date, tzinfo
from string import Formatter
from typing import Any, Literal, TypeVar, cast

from tools.core.text.catalogues import ENGLISH, Language

T = TypeVar("T")


@dataclass
class _Choice:
    language: Language


# All tasks that descend from the one that began it share the choice, so a change reaches those that are running.
_choice: ContextVar[_Choice] = ContextVar("language")


def begin_speaking(language: Language) -> None:
    """For this task and those that it starts."""
    _choice.set(_Choice(language))


def switch_to(language: Language) -> None:
    _choice.get().language = language


def current_language() -> Language:
    choice = _choice.get(None)
    if choice is None:
        return ENGLISH
    return choice.language


@contextmanager
def in_english() -> Iterator[None]:
    """For making what a model or the door reads. Nothing inside may write to the owner, or start a sync that could."""
    before = _choice.set(_Choice(ENGLISH))
    try:
        yield
    finally:
        _choice.reset(before)


class Translated(str):
    """Words in the owner's language that know their English. Joining or cutting them gives a plain string."""

    english: str


def english(value: T) -> T:
    """A text, or JSON with texts in it, with each translation put back into English."""
    if isinstance(value, Translated):
        return cast(T, value.english)
    if isinstance(value, dict):
        return cast(T, {name: english(member) for name, member in value.items()})
    if isinstance(value, list):
        return cast(T, list(map(english, value)))
    return value


def tr(message: str, /, **values: object) -> str:
    return _filled(translated(message), message, values)


def ptr(context: str, message: str, /, **values: object) -> str:
    """For English that has several meanings, like "Open". `context` tells the translator which this is."""
    return _filled(current_language().translations.pgettext(context, message), message, values)


def ntr(singular: str, plural: str, n: int, /, **values: object) -> str:
    """The form that fits the number `n`, which also fills `{n}`."""
    local = current_language().translations.ngettext(singular, plural, n)
    return _filled(local, ENGLISH.translations.ngettext(singular, plural, n), {"n": n, **values})


def translated(message: str) -> str:
    """The message in the owner's language, with its placeholders still open."""
    return current_language().translations.gettext(message)


def deferred(message: str) -> str:
    """Puts a constant in the catalogue. Pass it to `tr` when it is shown, since the language may have changed."""
    return message


def tr_day(pattern: str, day: date) -> str:
    """`pattern` is a message in CLDR's notation, like "EEE d MMM"."""
    return bilingual(current_language().format_day(day, pattern), ENGLISH.format_day(day, pattern))


def tr_city(zone: tzinfo, in_plain_english: str) -> str:
    """The city that a time zone is named for."""
    if current_language() is ENGLISH:
        return in_plain_english
    from babel.dates import get_timezone_location

    local = get_timezone_location(zone, current_language().locale, return_city=True)
    return bilingual(local.rpartition("/")[2], in_plain_english)


def in_quotes(text: str) -> str:
    # Translators: your language's quotation marks.
    return tr("“{text}”", text=text)


def all_of(names: Sequence[str]) -> str:
    """Like "Berlin and Tokyo"."""
    return _listed(names, "standard")


def one_of(names: Sequence[str]) -> str:
    """Like "Ann or Bo"."""
    return _listed(names, "or")


def joined(between: str, texts: Sequence[str]) -> str:
    """Like `str.join`, for a result that must still know its English."""
    return bilingual(between.join(texts), between.join(map(english, texts)))


def _listed(names: Sequence[str], style: Literal["standard", "or"]) -> str:
    if len(names) < 2:
        return joined("", names)
    from babel.lists import format_list

    local = format_list(names, style, current_language().locale)
    return bilingual(local, format_list(english(list(names)), style, ENGLISH.locale))


class _LocalFormatter(Formatter):
    def format_field(self, value: Any, format_spec: str) -> str:
        written = format(value, format_spec)
        if isinstance(value, int | float):
            return current_language().format_number(written)
        return written


def _filled(local: str, message: str, values: Mapping[str, object]) -> str:
    if current_language() is ENGLISH:
        return message.format_map(values)
    for name, value in values.items():
        # The dot of a short month, as in "11. Jan.", also ends the sentence.
        if isinstance(value, Translated) and value.endswith("."):
            local = local.replace(f"{{{name}}}.", f"{{{name}}}")
    return bilingual(_LocalFormatter().vformat(local, (), values), message.format_map(english(dict(values))))


def bilingual(local: str, in_plain_english: str) -> str:
    """The owner's words, from which `english` gives the others."""
    if local == in_plain_english:
        return local
    text = Translated(local)
    text.english = in_plain_english
    return text
