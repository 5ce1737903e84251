import random
from io import BytesIO

import pytest
from PIL import ExifTags, Image

from bot.capture import content
from tests.bot.capture.samples import pdf, picture
from tools.core.errors import Failure
from tools.core.outbox.message import File


def as_seen(raw):
    seen = content.of_picture(File("a.jpg", "image/jpeg", raw))
    assert len(seen.media) <= content.LARGEST_PICTURE
    opened = Image.open(BytesIO(seen.media))
    assert seen.media_type == Image.MIME[opened.format]
    return opened


def read(name, raw):
    return content.of_document(File(name, "", raw))


@pytest.mark.parametrize(("kind", "sent_as"), [("PNG", "PNG"), ("WEBP", "WEBP"), ("BMP", "JPEG"), ("TIFF", "JPEG")])
def test_picture_is_known_by_its_bytes_and_converted_only_if_need_be(kind, sent_as):
    assert as_seen(picture(kind=kind)).format == sent_as


def test_camera_picture_is_turned_upright_and_loses_its_exif():
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation], exif[ExifTags.Base.Artist] = 6, "Ann"
    seen = as_seen(picture(size=(40, 30), exif=exif))
    assert seen.size == (30, 40) and not seen.getexif()


def test_picture_past_the_limits_is_scaled_and_what_was_clear_is_white():
    wide = as_seen(picture((0, 0, 0, 0), "PNG", (9000, 90), "RGBA"))
    assert wide.width == content.SCALED_SIDE and wide.getpixel((0, 0)) == (255, 255, 255)
    Image.frombytes("RGB", (1200, 1200), random.Random(1).randbytes(3 * 1200**2)).save(noise := BytesIO(), "PNG")
    assert noise.tell() > content.LARGEST_PICTURE and as_seen(noise.getvalue()).size == (1200, 1200)


def test_picture_that_would_fill_the_memory_is_refused():
    with pytest.raises(Failure, match="megapixels"):
        as_seen(picture(0, "PNG", (11_000, 11_000), "1"))


def test_pdf_that_the_api_would_refuse_or_that_is_long_goes_as_text():
    statement, book = read("a.pdf", pdf("Balance 12", password="")), read("a.pdf", pdf("Chapter", pages=51))
    assert (statement.media, statement.text) == (None, "Balance 12")
    assert book.media is None and book.text.count("Chapter") == 51 and "50 pages" in book.shortfall
    with pytest.raises(Failure, match="50 pages"):
        read("scan.pdf", pdf(pages=51))


def test_long_text_is_cut_and_both_model_and_owner_learn_it():
    long = read("a.txt", b"word " * 100_000)
    assert len(long.text) < 301_000 and "The rest is cut" in long.text and "only its beginning" in long.shortfall
