"""The owner's language."""

from tools.core.errors import invalid
from tools.core.storage.preferences import Preference
from tools.core.text.clean import fold
from tools.core.text.i18n import deferred, tr

# By code: its name in English, for a model, and its name in itself.
LANGUAGES = {
    "en": ("English", "English"),
    "de": ("German", "Deutsch"),
    "es": ("Spanish", "Español"),
    "ru": ("Russian", "Русский"),
}


def _parse(typed: str) -> str:
    for code, names in LANGUAGES.items():
        if fold(typed.strip()) in map(fold, (code, *names)):
            return code
    raise invalid(tr("Give one of these languages: {codes}.", codes=", ".join(LANGUAGES)))


LANGUAGE = Preference(
    name="language",
    label=deferred("Language of translations"),
    default="en",
    stored_as=str,
    parse=_parse,
    show=lambda code: LANGUAGES[code][1],
    suggestions=[own_name for _, own_name in LANGUAGES.values()],
)
