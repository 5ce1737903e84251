"""The languages that the secretary speaks. Each but English is one `.po` file in `locales/`, named for its code."""

import gettext
import re
from datetime import date
from functools import cache, cached_property
from io import BytesIO
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from babel import Locale

FOLDER = Path(__file__).with_name("locales")
WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")


class Language:
    """Its file and Babel are loaded when first needed. No compiled copy is kept."""

    def __init__(self, code: str, folder: Path = FOLDER) -> None:
        self.code = code
        self._file = folder / f"{code}.po"

    @cached_property
    def locale(self) -> "Locale":
        from babel import Locale

        return Locale.parse(self.code)

    @cached_property
    def translations(self) -> gettext.NullTranslations:
        from babel.messages.mofile import write_mo
        from babel.messages.pofile import read_po

        compiled = BytesIO()
        with self._file.open("rb") as file:
            write_mo(compiled, read_po(file))
        compiled.seek(0)
        return gettext.GNUTranslations(compiled)

    @property
    def own_name(self) -> str:
        return (self.locale.display_name or self.code).capitalize()

    @property
    def english_name(self) -> str:
        return self.locale.english_name or self.code

    def format_day(self, day: date, pattern: str) -> str:
        """`pattern` is an English one in CLDR's notation, for which the catalogue has this language's."""
        from babel.dates import format_date

        return format_date(day, self.translations.gettext(pattern), self.locale)

    def format_number(self, english: str) -> str:
        """From a number as English writes it, like 1,234.5."""
        from babel.numbers import get_decimal_symbol, get_group_symbol

        signs = {ord(","): get_group_symbol(self.locale), ord("."): get_decimal_symbol(self.locale)}
        return english.translate(signs)


class _English(Language):
    """It needs no file, and spares an English owner the memory that Babel takes."""

    @cached_property
    def translations(self) -> gettext.NullTranslations:
        return gettext.NullTranslations()

    @property
    def own_name(self) -> str:
        return "English"

    @property
    def english_name(self) -> str:
        return self.own_name

    def format_day(self, day: date, pattern: str) -> str:
        weekday = WEEKDAYS[day.weekday()]
        month = MONTHS[day.month - 1]
        fields = {"EEEE": weekday, "EEE": weekday[:3], "d": day.day, "MMM": month, "y": day.year}
        return re.sub("[A-Za-z]+", lambda field: str(fields[field[0]]), pattern)

    def format_number(self, english: str) -> str:
        return english


ENGLISH: Language = _English("en")


@cache
def languages() -> dict[str, Language]:
    codes = sorted(file.stem for file in FOLDER.glob("*.po"))
    return {ENGLISH.code: ENGLISH} | {code: Language(code) for code in codes}


def language_for(tag: str) -> Language:
    """For a tag as Telegram or a system writes it, like `de`, `es-419` or `ru_RU.UTF-8`. English if it has no file."""
    by_code = {code.lower(): language for code, language in languages().items()}
    with_region = re.split("[.@]", tag.lower().replace("-", "_"))[0]
    return by_code.get(with_region) or by_code.get(with_region.partition("_")[0], ENGLISH)
