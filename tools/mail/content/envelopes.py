"""Parts that only wrap others: a mail signed as one blob with S/MIME, and Outlook's winmail.dat.

One that cannot be opened stays an attachment, so the owner still sees that it is there.
"""

import mimetypes
from dataclasses import dataclass
from typing import Any

from tools.core.errors import Failure
from tools.mail.content import charsets
from tools.mail.content.parts import Part

_SMIME = ("application/pkcs7-mime", "application/x-pkcs7-mime")
_TNEF = ("application/ms-tnef", "application/vnd.ms-tnef")


@dataclass(frozen=True)
class Winmail:
    files: list[Part]
    # The mail's text, which mostly stands outside as well.
    texts: list[Part]


def _is_smime(part: Part) -> bool:
    """A signed document, such as contract.pdf.p7m, has the same type."""
    name = part.filename.lower()
    return name == "smime.p7m" or (part.media_type in _SMIME and not name)


def is_encrypted(root: Part) -> bool:
    return root.media_type == "multipart/encrypted" or (
        _is_smime(root) and "enveloped" in root.parameter("smime-type").lower()
    )


def signed_content(part: Part) -> Part | None:
    """The signature is not checked, and vouches for nothing."""
    if not _is_smime(part):
        return None
    from asn1crypto.cms import ContentInfo

    try:
        return part.parsed(ContentInfo.load(part.content)["content"]["encap_content_info"]["content"].native)
    except (AttributeError, KeyError, TypeError, ValueError, Failure):
        return None


def winmail(part: Part) -> Winmail | None:
    if part.media_type not in _TNEF and part.filename.lower() != "winmail.dat":
        return None
    from tnefparse import TNEF

    try:
        packed = TNEF(part.content, do_checksum=False)
        files = [(_file_name(each, packed.codepage), bytes(each.data)) for each in packed.attachments]
    except MemoryError:
        raise
    except Exception:
        # The library raises many kinds.
        return None
    media_type, body = ("text/html", packed.htmlbody) if packed.htmlbody else ("text/plain", packed.body)
    if not (files or body):
        return None
    texts = [part.made(media_type, _text(body, packed.codepage).encode())] if body else []
    return Winmail([part.made(_media_type(name), content, name) for name, content in files], texts)


def _file_name(attachment: Any, codepage: str | None) -> str:
    try:
        name = attachment.long_filename()
    except UnicodeDecodeError as error:
        # The library takes a short name for UTF-8.
        name = error.object
    return _text(name, codepage) or "attachment"


def _text(value: str | bytes, codepage: str | None) -> str:
    if isinstance(value, bytes):
        value = charsets.decode(value, codepage or "")
    return value.rstrip("\0")


def _media_type(name: str) -> str:
    return mimetypes.guess_type(name)[0] or "application/octet-stream"
