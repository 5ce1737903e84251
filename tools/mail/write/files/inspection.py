"""Reading a file that a model chose, so that it can be checked. This blocks, and is for the reader process."""

from contextlib import suppress
from dataclasses import dataclass

from tools.core.errors import Failure
from tools.core.privacy.sealing.assessment import Assessment
from tools.core.text.documents import CUT, NO_TEXT_ON_PAGE, format_of
from tools.mail.letter import File
from tools.mail.triage import files
from tools.mail.write.draft import Checked

# These may be all ASCII, and still say nothing in plain words.
_MARKUP = (b"%PDF", b"%!PS", b"{\\rtf")


@dataclass(frozen=True)
class Inspection:
    text: str
    found: Assessment
    extent: Checked


UNREAD = Inspection("", Assessment(), Checked.NOT)


def inspect(file: File) -> Inspection:
    try:
        checked = files.checked_text(file)
    except Failure:
        return _as_plain_text(file)
    # The files inside a mail are not read.
    if files.is_mail(file) or CUT in checked.text or NO_TEXT_ON_PAGE in checked.text:
        return Inspection(checked.text, checked.found, Checked.PARTLY)
    return Inspection(checked.text, checked.found, Checked.WHOLLY)


def _as_plain_text(file: File) -> Inspection:
    """Keys come in files like `id_rsa` and `.env`, whose names do not say that they are text."""
    is_known = format_of(file.name, file.media_type) or file.media_type.startswith("image/")
    if is_known or file.content.startswith(_MARKUP) or b"\0" in file.content:
        return UNREAD
    with suppress(UnicodeError):
        file.content.decode()
        return inspect(File("file.txt", "text/plain", file.content))
    return UNREAD
