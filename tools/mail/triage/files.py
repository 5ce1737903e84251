"""What the sealing rules make of a mail's attachments. These functions block, and are for the reader process."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from tools.core.errors import Failure
from tools.core.privacy.sealing.assessment import Assessment, assess
from tools.core.privacy.sealing.setting import Source
from tools.core.text.documents import DocumentFormat, format_of
from tools.mail.content import documents, mime
from tools.mail.content.structured import prose_of
from tools.mail.letter import File, Head
from tools.mail.triage.sealing import assess_letter

# The limits on what is read for the search index: files of a mail, bytes of a file, and characters of them all.
MOST_FILES = 5
LARGEST_FILE = 10_000_000
MOST_CHARACTERS = 100_000


@dataclass(frozen=True)
class CheckedText:
    """The text is whole: the caller seals its mail or blanks it."""

    text: str
    found: Assessment


def is_mail(file: File) -> bool:
    return file.name.lower().endswith(".eml") or file.media_type.startswith("message/")


def checked_text(file: File) -> CheckedText:
    text = documents.text_of(file)
    found = assess(prose_of(text), Source.FILE)
    if is_mail(file):
        found = found.joined(assess_letter(mime.parse(file.content, None)))
    return CheckedText(text, found)


def searchable(head: Head) -> list[int]:
    """The places of the attachments whose text is indexed."""
    formats = (DocumentFormat.PDF, DocumentFormat.WORD)
    return [
        index
        for index, file in enumerate(head.attachments)
        if file.size <= LARGEST_FILE and format_of(file.name, file.media_type) in formats
    ][:MOST_FILES]


def searchable_text(raw: bytes, indexes: Sequence[int]) -> CheckedText:
    """A file that cannot be read adds nothing. Whoever asks for it is told why."""
    texts = []
    found = Assessment()
    for index in indexes:
        with suppress(Failure):
            checked = checked_text(mime.file_at(raw, index))
            texts.append(checked.text[: MOST_CHARACTERS // len(indexes)])
            found = found.joined(checked.found)
    return CheckedText("\n\n".join(texts), found)
