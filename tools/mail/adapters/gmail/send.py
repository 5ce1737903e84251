"""Handing a mail to Gmail once, and finding it again when the answer was lost."""

import base64
from contextlib import suppress
from dataclasses import replace
from datetime import datetime, timedelta
from email.parser import HeaderParser
from email.utils import getaddresses

from pydantic import ValidationError

from tools.core.errors import Code, invalid
from tools.core.text.i18n import tr
from tools.core.tool import Json
from tools.google.transport import ApiError
from tools.mail.adapters.gmail.calls import AT_ONCE, PAGE_SIZE, Calls, epoch
from tools.mail.adapters.gmail.messages import GmailDraft
from tools.mail.letter import MARKER_HEADER
from tools.mail.provider import Folder, Outgoing

# Google states a limit only for uploads, so anything sizeable goes as one.
_LARGEST_JSON = 3_000_000
_LARGEST_UPLOAD = 36_700_160
# Between our clock and Google's.
_SKEW = timedelta(hours=1)
_MOST_LOOKS = 100


async def send(calls: Calls, mail: Outgoing) -> None:
    """One call. Going through a draft would prove no more after a lost answer, and could leave the draft behind."""
    await _hand_over(calls, "messages.send", _addressed(mail), mail.thread)


async def save_draft(calls: Calls, mail: Outgoing) -> str | None:
    """A draft keeps its id when it is edited, and gets a new message. So its ref names both."""
    answer = await _hand_over(calls, "drafts.create", _addressed(mail), mail.thread)
    with suppress(ValidationError):
        return GmailDraft.model_validate(answer).ref
    return None


async def has_draft(calls: Calls, ref: str) -> bool:
    try:
        draft = await calls.read(GmailDraft, "drafts.get", id=ref.partition(" ")[0], format="minimal")
    except ApiError as error:
        if error.code == Code.NOT_FOUND:
            return False
        raise
    return draft.ref == ref and "TRASH" not in draft.message.label_ids


async def remove_draft(calls: Calls, ref: str) -> None:
    if not await has_draft(calls, ref):
        return
    try:
        await calls.delete("drafts.delete", id=ref.partition(" ")[0])
    except ApiError as error:
        if error.code != Code.NOT_FOUND:
            raise


async def find(calls: Calls, marker: str, folder: Folder, since: datetime) -> bool:
    label = "DRAFT" if folder == Folder.DRAFTS else "SENT"
    earliest = since - _SKEW
    # A search may not know the very newest yet. Among the rest, ours is one of the first.
    newest = await calls.refs(label=label, most=AT_ONCE, anywhere=True)
    rest = await calls.refs(f"after:{epoch(earliest)}", label, most=4 * PAGE_SIZE, anywhere=True)
    refs = list(dict.fromkeys([*newest, *reversed(rest)]))[:_MOST_LOOKS]
    for start in range(0, len(refs), AT_ONCE):
        for message in await calls.messages(refs[start : start + AT_ONCE], "metadata", metadataHeaders=MARKER_HEADER):
            if message.header(MARKER_HEADER) == marker and message.received_at >= earliest:
                return True
    return False


def _addressed(mail: Outgoing) -> bytes:
    """Gmail takes no envelope and goes by the headers, so they must name the recipients and nobody else."""
    head = HeaderParser().parsestr(mail.raw[: mail.raw.find(b"\r\n\r\n") + 2].decode(errors="replace"))
    fields = [field for name in ("To", "Cc", "Bcc") for field in head.get_all(name, ())]
    named = {address.lower() for _, address in getaddresses(fields) if address}
    if named - {address.lower() for address in mail.recipients}:
        raise invalid(tr("The mail's headers name someone who is not among its recipients."))
    blind = [address for address in mail.recipients if address.lower() not in named]
    if not all(address.isprintable() for address in blind):
        raise invalid(tr("A recipient's address holds a control character."))
    return replace(mail, blind=blind).with_bcc


async def _hand_over(calls: Calls, method: str, raw: bytes, thread: str | None) -> Json:
    if len(raw) > _LARGEST_UPLOAD:
        raise invalid(tr("The mail is too large for Gmail, which takes about 25 MB of attachments."))
    uploaded = len(raw) > _LARGEST_JSON
    message: Json = {} if uploaded else {"raw": base64.urlsafe_b64encode(raw).decode()}
    if thread:
        message["threadId"] = thread
    body = {"message": message} if method == "drafts.create" else message
    try:
        return await calls.write(method, body, raw if uploaded else None)
    except ApiError as error:
        if not thread or error.code not in (Code.NOT_FOUND, Code.INVALID):
            raise
        # Refused, so nothing has left. The thread may have been deleted, and the recipients thread by the headers.
        return await _hand_over(calls, method, raw, None)
