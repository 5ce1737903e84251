"""Files as the owner would send them."""

from io import BytesIO

from docx import Document
from PIL import Image
from pypdf import PdfWriter
from pypdf.generic import ContentStream, DictionaryObject, NameObject

from tests.fakes.telegram import BOT

FORWARD = {"forward_origin": {"type": "user", "date": 1799000000, "sender_user": {"first_name": "Ann", "id": 7}}}
OURS = {"forward_origin": {"type": "user", "date": 1, "sender_user": {"first_name": "Secretary", "id": BOT}}}


def picture(colour="red", kind="JPEG", size=(40, 30), mode="RGB", **options):
    Image.new(mode, size, colour).save(saved := BytesIO(), kind, **options)
    return saved.getvalue()


def pdf(text="", pages=1, password=None):
    writer = PdfWriter()
    font = {NameObject("/Subtype"): NameObject("/Type1"), NameObject("/BaseFont"): NameObject("/Helvetica")}
    fonts = DictionaryObject({NameObject("/F"): DictionaryObject(font)})
    for _ in range(pages):
        page, drawn = writer.add_blank_page(200, 200), ContentStream(None, writer)
        page[NameObject("/Resources")] = DictionaryObject({NameObject("/Font"): fonts})
        drawn.set_data(f"BT /F 9 Tf 9 99 Td ({text}) Tj ET".encode())
        page.replace_contents(drawn)
    if password is not None:
        writer.encrypt(password, "the maker's", algorithm="AES-128")
    writer.write(saved := BytesIO())
    return saved.getvalue()


def docx(text):
    document = Document()
    document.add_paragraph(text)
    document.save(saved := BytesIO())
    return saved.getvalue()
