"""Finding a font that has the letters of a text. Pillow's own has little more than those of English."""

from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING, cast

if TYPE_CHECKING:
    from PIL.ImageFont import FreeTypeFont

# Pillow looks for these in the system's font folders. Most Linux systems have one of the first three, macOS the rest.
SYSTEM_FONTS = (
    "DejaVuSans.ttf",
    "NotoSans-Regular.ttf",
    "LiberationSans-Regular.ttf",
    "Arial.ttf",
    "Arial Unicode.ttf",
)
_SIZE = 30
# Unicode gives it no meaning, so a font draws its sign for a missing letter.
_NO_LETTER = "\uffff"


def built_in() -> "FreeTypeFont":
    from PIL import ImageFont

    return cast("FreeTypeFont", ImageFont.load_default(_SIZE))


def for_text(text: str) -> "FreeTypeFont | None":
    letters = {letter for letter in text if not letter.isascii()}
    for font in _installed():
        missing = bytes(font.getmask(_NO_LETTER))
        if all(bytes(font.getmask(letter)) != missing for letter in letters):
            return font
    return None


def _installed() -> Iterator["FreeTypeFont"]:
    from PIL import ImageFont

    yield built_in()
    for name in SYSTEM_FONTS:
        with suppress(OSError):
            yield ImageFont.truetype(name, _SIZE)
