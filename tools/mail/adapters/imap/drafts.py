"""Our own drafts on an IMAP server. A message never changes there, so an edited draft has another ref."""

from tools.mail.adapters.imap.connection import Connection
from tools.mail.adapters.imap.folders import Folders
from tools.mail.adapters.imap.messages import Opened, Ref, refused_mail
from tools.mail.letter import MARKER_HEADER
from tools.mail.provider import Folder, Outgoing


def save(connection: Connection, mail: Outgoing) -> str | None:
    folders = Folders(connection)
    box = folders.make(folders.special(Folder.DRAFTS))
    with connection.writing():
        connection.client.append(box.name, mail.with_bcc, ["\\Seen", "\\Draft"])
    opened = Opened(connection, box)
    uid = opened.bearing(MARKER_HEADER, mail.marker)
    return str(opened.ref(uid)) if uid else None


def is_there(connection: Connection, ref: str, *, writable: bool = False) -> bool:
    """It leaves the draft's folder open."""
    draft = Ref.parse(ref)
    box = Folders(connection).named(draft.folder)
    if box is None or box.kind != Folder.DRAFTS:
        return False
    opened = Opened(connection, box, writable=writable)
    entries = opened.entries(opened.uids([draft]))
    if opened.refused:
        raise refused_mail()
    return draft.uid in entries


def remove(connection: Connection, ref: str) -> None:
    if not is_there(connection, ref, writable=True):
        return
    uid = Ref.parse(ref).uid
    with connection.writing():
        connection.client.delete_messages([uid], silent=True)
    # A plain EXPUNGE would also destroy whatever another app has marked as deleted.
    if connection.offers("UIDPLUS"):
        connection.client.uid_expunge([uid])
