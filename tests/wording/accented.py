"""A made-up language, English with a dot under each vowel, which shows what has been through the catalogue."""

import gettext
import re

from tools.core.text.catalogues import ENGLISH, Language

DOTTED = "ạẹịọụ"
_DOT = str.maketrans("aeiou", DOTTED)
# Placeholders, markup, commands and addresses.
_KEPT = re.compile(r"(\{[^}]*\}|</?b>|\S*/\S+|\w+\.\w\S*)")


def dotted(text):
    pieces = _KEPT.split(text)
    pieces[::2] = [piece.translate(_DOT) for piece in pieces[::2]]
    return "".join(pieces)


def dotted_words(text):
    return re.findall(rf"\w*[{DOTTED}]\w*", text)


class _Translations(gettext.NullTranslations):
    def gettext(self, message):
        return dotted(message)

    def pgettext(self, context, message):
        return dotted(message)

    def ngettext(self, singular, plural, n):
        return dotted(super().ngettext(singular, plural, n))


class Accented(Language):
    def __init__(self):
        super().__init__("en")
        self.translations = _Translations()

    def format_day(self, day, pattern):
        return dotted(ENGLISH.format_day(day, pattern))
