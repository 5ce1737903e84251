"""The text of a PDF, Word, Excel or text file that someone else made. It blocks, and fails only with `Failure`."""

import logging
import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from enum import Enum, auto
from io import BytesIO
from pathlib import PurePosixPath
from typing import TYPE_CHECKING, Any

from tools.core.errors import Failure, invalid
from tools.core.text import spreadsheets
from tools.core.text.clean import clean
from tools.core.text.decoding import decode_unlabelled
from tools.core.text.i18n import deferred, tr

if TYPE_CHECKING:
    from pypdf import PdfReader

MAX_BYTES = 50_000_000
MAX_CHARACTERS = 2_000_000
MAX_PAGES = 200
# Unpacked: an Office file's XML, one stream of a PDF, and the drawing instructions of all its pages.
MAX_XML_BYTES = 20_000_000
MAX_XML_TAGS = 1_000_000
MAX_STREAM_BYTES = 4_000_000
MAX_INSTRUCTIONS = 500_000
CUT = "[The rest is cut: it is too long to read.]"
NO_TEXT_ON_PAGE = "has no text. It may be a scan.]"
TEXT_SUFFIXES = (".txt", ".csv", ".tsv", ".md", ".log", ".json", ".xml", ".yaml", ".yml", ".toml", ".vcf", ".srt")

_DOCX = "application/vnd.openxmlformats-officedocument.wordprocessingml.document"
_XLSX = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
# How the old Office formats begin, and the new ones when they have a password.
_COMPOUND_FILE = b"\xd0\xcf\x11\xe0"
_WORD_PART = re.compile(r"word/(header|document|footnotes|endnotes|footer)\d{0,3}\.xml")
_WORD_SIGNS = {"tab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
# Settings, deleted and moved-away text, and the second copy of a text box.
_WORD_SKIPPED = frozenset({"pPr", "rPr", "del", "moveFrom", "Fallback"})
_LOCKED = deferred("This file is protected by a password, so it cannot be read.")
_TOO_LARGE = deferred("This file is too large to read.")


class DocumentFormat(Enum):
    PDF = auto()
    WORD = auto()
    EXCEL = auto()
    TEXT = auto()


def format_of(name: str, media_type: str) -> DocumentFormat | None:
    suffix = PurePosixPath(name.lower()).suffix
    media_type = media_type.partition(";")[0].strip().lower()
    if suffix == ".pdf" or media_type == "application/pdf":
        return DocumentFormat.PDF
    if suffix == ".docx" or media_type == _DOCX:
        return DocumentFormat.WORD
    if suffix in (".xlsx", ".xlsm") or media_type == _XLSX:
        return DocumentFormat.EXCEL
    if suffix in TEXT_SUFFIXES or media_type.startswith("text/"):
        return DocumentFormat.TEXT
    return None


def text_of(name: str, media_type: str, content: bytes, codec: str = "utf-8-sig") -> str:
    """`codec` is that of a plain-text file."""
    if len(content) > MAX_BYTES:
        raise invalid(tr(_TOO_LARGE))
    if not content:
        raise invalid(tr("This file is empty."))
    with _reading():
        match format_of(name, media_type):
            case DocumentFormat.PDF:
                text = _pdf(content)
            case DocumentFormat.WORD:
                text = _docx(content)
            case DocumentFormat.EXCEL:
                text = _xlsx(content)
            case DocumentFormat.TEXT:
                text = _plain(content, codec)
            case None:
                raise invalid(tr("This kind of file cannot be read. PDF, Word (.docx), Excel (.xlsx) and text can."))
    return finished(text)


def pages_of(pdf: bytes) -> tuple[int, bool]:
    """How many pages it has, and whether it is encrypted although it opens without a password."""
    with _reading(), _opened(pdf) as reader:
        return len(reader.pages), reader.is_encrypted


@contextmanager
def _reading() -> Iterator[None]:
    try:
        yield
    except (Failure, MemoryError):
        raise
    except Exception:
        # The libraries raise many kinds, and their messages quote the file.
        raise invalid(tr("This file is broken and cannot be read.")) from None


def finished(text: str) -> str:
    """Cleaned and bounded. No text at all is a failure."""
    if len(text) > MAX_CHARACTERS:
        text = f"{text[:MAX_CHARACTERS]}\n\n{CUT}"
    text = clean("\n".join(text.splitlines())).strip("\n")
    if not text.strip():
        raise invalid(tr("This file has no text in it. It may be a scan or a picture."))
    return text


def _plain(content: bytes, codec: str) -> str:
    try:
        return content.decode(codec)
    except UnicodeError:
        text = decode_unlabelled(content)
    if text is None:
        raise invalid(tr("I cannot tell this file's charset. Saved as UTF-8 text, it can be read."))
    return text


def _xlsx(content: bytes) -> str:
    if content.startswith(_COMPOUND_FILE):
        raise invalid(tr("This Excel file has a password or is in the old .xls format, so it cannot be read."))
    with zipfile.ZipFile(BytesIO(content)) as archive:
        # Sheets are read row by row as far as needed, and the rest of the XML whole.
        whole = [
            each for each in archive.infolist() if each.filename.endswith(".xml") and "sheets/" not in each.filename
        ]
    if sum(each.file_size for each in whole) > MAX_XML_BYTES:
        raise invalid(tr(_TOO_LARGE))
    text, is_cut = spreadsheets.read(content)
    return f"{text}\n\n{CUT}" if is_cut else text


@contextmanager
def _opened(pdf: bytes) -> Iterator["PdfReader"]:
    from pypdf import PdfReader, apply_configuration
    from pypdf.errors import FileNotDecryptedError

    # Its warnings quote the file.
    logging.getLogger("pypdf").setLevel(logging.CRITICAL + 1)
    with apply_configuration(
        zlib_maximum_output_length=MAX_STREAM_BYTES,
        brotli_maximum_output_length=MAX_STREAM_BYTES,
        lzw_maximum_output_length=MAX_STREAM_BYTES,
        run_length_maximum_output_length=MAX_STREAM_BYTES,
        array_based_stream_maximum_output_length=MAX_STREAM_BYTES,
    ):
        try:
            yield PdfReader(BytesIO(pdf))
        except FileNotDecryptedError:
            raise invalid(tr(_LOCKED)) from None


def _pdf(content: bytes) -> str:
    from pypdf.errors import LimitReachedError

    instructions = 0

    def count(*_: object) -> None:
        nonlocal instructions
        instructions += 1
        if instructions > MAX_INSTRUCTIONS:
            raise LimitReachedError

    pages: list[str] = []
    characters = 0
    try:
        with _opened(content) as reader:
            for page in reader.pages:
                if len(pages) == MAX_PAGES or characters > MAX_CHARACTERS:
                    raise LimitReachedError
                pages.append(page.extract_text(visitor_operand_before=count).strip())
                characters += len(pages[-1])
    except LimitReachedError:
        if not characters:
            raise invalid(tr(_TOO_LARGE)) from None
        return f"{_joined(pages)}\n\n{CUT}"
    return _joined(pages) if characters else ""


def _joined(pages: list[str]) -> str:
    return "\n\n".join(text or f"[Page {number} {NO_TEXT_ON_PAGE}" for number, text in enumerate(pages, 1))


def _docx(content: bytes) -> str:
    # `docx.Document` unpacks every picture without a limit, and its paragraphs omit tracked insertions and forms.
    from docx.oxml.parser import parse_xml

    if content.startswith(_COMPOUND_FILE):
        raise invalid(tr("This Word file has a password or is in the old .doc format, so it cannot be read."))
    texts = []
    room = MAX_XML_BYTES
    tags = 0
    with zipfile.ZipFile(BytesIO(content)) as archive:
        members = [member for member in archive.infolist() if _WORD_PART.fullmatch(member.filename)]
        if not members or any(each.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for each in members):
            raise zipfile.BadZipFile
        for member in sorted(
            members, key=lambda each: ("header" not in each.filename, "document" not in each.filename)
        ):
            if member.file_size > room:
                raise invalid(tr(_TOO_LARGE))
            room -= member.file_size
            with archive.open(member) as packed:
                # Without a size, `read` unpacks all there is before it looks at the size that was declared.
                xml = packed.read(member.file_size)
            tags += xml.count(b"<")
            if tags > MAX_XML_TAGS:
                raise invalid(tr(_TOO_LARGE))
            texts.append("".join(_word_text(parse_xml(xml))).strip())
    return "\n\n".join(filter(None, dict.fromkeys(texts)))


def _word_text(parent: Any) -> Iterator[str]:
    for element in parent.iterchildren("{*}*"):
        name = element.tag.rpartition("}")[2]
        if name == "t":
            yield element.text or ""
        elif name in _WORD_SIGNS:
            yield _WORD_SIGNS[name]
        elif name == "tc":
            yield " ".join("".join(_word_text(element)).split()) + " | "
        elif name == "tr":
            yield "".join(_word_text(element)).removesuffix(" | ") + "\n"
        elif name not in _WORD_SKIPPED and not (name == "r" and _is_hidden(element)):
            yield from _word_text(element)
            if name == "p":
                yield "\n"


def _is_hidden(run: Any) -> bool:
    mark = run.find("{*}rPr/{*}vanish")
    return mark is not None and not {"0", "false", "off"} & set(mark.attrib.values())
