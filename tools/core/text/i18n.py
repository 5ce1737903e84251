"""The owner's language: gettext lookups for all that the owner reads.

A message is a whole sentence or label in English, with named `{placeholders}`. It is never joined from fragments, and
no code compares or patches its result. What only a model, the door or the log reads does not come through here.
"""

import gettext
from collections.abc import Sequence
from contextvars import ContextVar
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path
from typing import Literal


@dataclass(frozen=True)
class Language:
    code: str
    translations: gettext.NullTranslations


ENGLISH = Language("en", gettext.NullTranslations())
# A task speaks the language of the task that started it.
language: ContextVar[Language] = ContextVar("language", default=ENGLISH)


def load_language(catalogue: Path) -> Language:
    """Read a `.po` file that is named for its language, like `de.po`. No compiled copy is kept."""
    from babel.messages.mofile import write_mo
    from babel.messages.pofile import read_po

    compiled = BytesIO()
    with catalogue.open("rb") as file:
        write_mo(compiled, read_po(file, locale=catalogue.stem))
    compiled.seek(0)
    return Language(catalogue.stem, gettext.GNUTranslations(compiled))


def translated(message: str) -> str:
    """The message in the owner's language, with its placeholders still open."""
    return language.get().translations.gettext(message)


def tr(message: str, /, **values: object) -> str:
    return translated(message).format(**values)


def ntr(singular: str, plural: str, n: int, /, **values: object) -> str:
    """The form that fits the number `n`, which also fills `{n}`."""
    return language.get().translations.ngettext(singular, plural, n).format(n=n, **values)


def deferred(message: str) -> str:
    """Puts a constant in the catalogue. Pass it to `tr` when it is shown, since the language may have changed."""
    return message


def all_of(names: Sequence[str]) -> str:
    """Like "Berlin and Tokyo"."""
    return _listed(names, "standard")


def one_of(names: Sequence[str]) -> str:
    """Like "Ann or Bo"."""
    return _listed(names, "or")


def _listed(names: Sequence[str], style: Literal["standard", "or"]) -> str:
    if len(names) < 2:
        return "".join(names)
    from babel.lists import format_list

    return format_list(names, style, language.get().code)
