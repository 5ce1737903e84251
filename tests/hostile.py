"""Small files that take a parser long, or much memory."""

import struct
import zlib
from io import BytesIO

from pypdf import PdfWriter
from pypdf.generic import DecodedStreamObject, DictionaryObject, NameObject

from tests.world import ics


def invitation_with_blank_lines():
    event = "UID:a\nSUMMARY:Eye test\nDTSTART:20300113T090000Z\nDURATION:PT30M"
    return ics(event, header="METHOD:REQUEST").encode() + b"\r\n" * 200_000


def huge_png(side=10_900):
    """119 megapixels with an alpha channel."""

    def chunk(kind, content):
        return struct.pack(">I", len(content)) + kind + content + struct.pack(">I", zlib.crc32(kind + content))

    packer = zlib.compressobj(1)
    pixels = b"".join(packer.compress(bytes(1 + 4 * side)) for _ in range(side)) + packer.flush()
    head = struct.pack(">IIBBBBB", side, side, 8, 6, 0, 0, 0)
    return b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", head) + chunk(b"IDAT", pixels) + chunk(b"IEND", b"")


def slow_pdf():
    """200 pages whose fonts map every code."""

    def named(**entries):
        return DictionaryObject({NameObject(f"/{name}"): value for name, value in entries.items()})

    def stream(content):
        made = DecodedStreamObject()
        made.set_data(content)
        return writer._add_object(made)

    writer = PdfWriter()
    mapping = stream(b"begincmap\n1 beginbfrange\n<0000> <FFFE> <0000>\nendbfrange\nendcmap")
    font = writer._add_object(named(Subtype=NameObject("/Type1"), BaseFont=NameObject("/Helvetica"), ToUnicode=mapping))
    text = stream(b"BT /F0 12 Tf (Hi) Tj ET")
    for _ in range(200):
        page = writer.add_blank_page(100, 100)
        page.update(named(Resources=named(Font=named(**{f"F{n}": font for n in range(8)})), Contents=text))
    writer.write(saved := BytesIO())
    return saved.getvalue()
