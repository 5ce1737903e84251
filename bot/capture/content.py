"""A file as the model can take it, within the API's limits. It blocks, and fails only with `Failure`."""

import warnings
from dataclasses import dataclass, field
from io import BytesIO

from tools.core.errors import Failure, invalid
from tools.core.files.store import INDEXED
from tools.core.outbox.message import File
from tools.core.text import documents
from tools.core.text.i18n import ntr, tr

# What one request has room for. A file's weight is the largest part that it takes of any limit below.
ROOM = 1000
# As base64, with the rest of a request, this stays under the API's 32 MB.
MOST_BYTES = 20 * 2**20
# Past this many, the API takes no picture over 2,000 pixels a side.
MOST_PICTURES = 20
# The API takes more, but these already cost a good part of a day's budget.
MOST_PAGES = 50
MOST_CHARACTERS = 300_000

# The API's limits for one picture are 5 MB as base64 and 8,000 pixels a side.
LARGEST_PICTURE = 3_700_000
LONGEST_SIDE = 8000
SCALED_SIDE = 2560
MOST_PIXELS = 120_000_000

_CONVERTED_WHOLE = 40_000_000
_AS_THEY_ARE = ("JPEG", "PNG", "GIF", "WEBP")


@dataclass(frozen=True)
class Takes:
    """What the chat's model can take."""

    pictures: bool = True
    pdfs: bool = True
    # Of one file's text, in UTF-8. None is as much as any model gets.
    most_bytes: int | None = None


EVERYTHING = Takes()


@dataclass(frozen=True)
class Content:
    """Either text, or a picture or PDF."""

    text: str = ""
    media_type: str | None = None
    media: bytes | None = field(default=None, repr=False)
    pages: int = 0
    # What was left out, in a sentence for the owner.
    shortfall: str | None = None

    @property
    def weight(self) -> int:
        parts = (
            ROOM * len(self.text) // MOST_CHARACTERS,
            ROOM * len(self.media or b"") // MOST_BYTES,
            ROOM * self.pages // MOST_PAGES,
            ROOM // MOST_PICTURES if self.media else 0,
        )
        return min(max(parts), ROOM)


def of_photo(file: File) -> Content:
    """The chat has made a modest JPEG of a photo already, so most need no decoding."""
    if file.content.startswith(b"\xff\xd8\xff") and len(file.content) <= LARGEST_PICTURE:
        return Content(media_type="image/jpeg", media=file.content)
    return of_picture(file)


def of_picture(file: File) -> Content:
    from PIL import Image

    warnings.filterwarnings("ignore", module="PIL")
    try:
        return _picture(file.content)
    except (Failure, MemoryError):
        raise
    except Image.DecompressionBombError:
        raise _too_many_pixels() from None
    except Exception:
        # The decoders raise many kinds.
        raise invalid(tr("I cannot open this picture, so send it as a photo, or as a JPEG or PNG file.")) from None


def _too_many_pixels() -> Failure:
    sentence = ntr(
        "This picture has over {n} megapixel, so send it as a photo.",
        "This picture has over {n} megapixels, so send it as a photo.",
        MOST_PIXELS // 10**6,
    )
    return invalid(sentence)


def _picture(content: bytes) -> Content:
    from PIL import Image, ImageOps

    shortfall = None
    with Image.open(BytesIO(content), formats=(*_AS_THEY_ARE, "BMP", "TIFF", "AVIF")) as picture:
        fits = len(content) <= LARGEST_PICTURE and max(picture.size) <= LONGEST_SIDE
        picture.draft(None, (SCALED_SIDE, SCALED_SIDE))
        if picture.width * picture.height > MOST_PIXELS:
            raise _too_many_pixels()
        picture.load()
        # Exif can turn a picture on its side, and says where it was taken.
        if fits and picture.format in _AS_THEY_ARE and not picture.getexif():
            return Content(media_type=Image.MIME[picture.format], media=content)
        if picture.format == "TIFF" and getattr(picture, "is_animated", False):
            shortfall = tr("This picture has several pages, and I see only the first.")
        if picture.width * picture.height > _CONVERTED_WHOLE:
            # Picking pixels needs no second copy of a huge picture, as blending them would.
            picture.thumbnail((2 * SCALED_SIDE, 2 * SCALED_SIDE), Image.Resampling.NEAREST, reducing_gap=None)
        upright = ImageOps.exif_transpose(picture).convert("RGBA")
    upright.thumbnail((SCALED_SIDE, SCALED_SIDE))
    flat = Image.new("RGB", upright.size, "white")
    flat.paste(upright, mask=upright)
    for quality in (85, 50):
        saved = BytesIO()
        flat.save(saved, "JPEG", quality=quality)
        if saved.tell() <= LARGEST_PICTURE:
            break
    return Content(media_type="image/jpeg", media=saved.getvalue(), shortfall=shortfall)


def opening_of(document: File) -> str:
    """As much of its text as is searched."""
    return documents.text_of(document.name, document.media_type, document.content)[:INDEXED]


def of_document(file: File, takes: Takes = EVERYTHING) -> Content:
    pages = 0
    if documents.format_of(file.name, file.media_type) == documents.DocumentFormat.PDF:
        pages, encrypted = documents.pages_of(file.content)
        # The API refuses an encrypted PDF, even one that opens without a password, as bank statements do.
        if takes.pdfs and 0 < pages <= MOST_PAGES and not encrypted:
            return Content(media_type="application/pdf", media=file.content, pages=pages)
    try:
        text = documents.text_of(file.name, file.media_type, file.content)
    except Failure:
        if pages and not takes.pdfs:
            raise invalid(tr("This PDF has no text that I can read, and this model cannot look at a scan.")) from None
        if pages > MOST_PAGES:
            sentence = ntr(
                "This PDF has no text that I can read, and a scan may have {n} page.",
                "This PDF has no text that I can read, and a scan may have {n} pages.",
                MOST_PAGES,
            )
            raise invalid(sentence) from None
        raise
    start = text[:MOST_CHARACTERS].encode()[: takes.most_bytes].decode(errors="ignore")
    if start != text:
        text = f"{start}\n\n{documents.CUT}"
    # This marker is written for the model, and is never translated.
    if text.endswith(documents.CUT):
        return Content(text, shortfall=tr("This file is very long, so I read only its beginning."))
    if pages and not takes.pdfs:
        return Content(text, shortfall=tr("This model takes no PDFs, so I read its text without its pictures."))
    if pages > MOST_PAGES:
        sentence = ntr(
            "This PDF has over {n} page, so I read its text without its pictures.",
            "This PDF has over {n} pages, so I read its text without its pictures.",
            MOST_PAGES,
        )
        return Content(text, shortfall=sentence)
    return Content(text)
