"""Putting mail into IMAP folders, flagging it and moving it, without ever deleting any for good."""

from dataclasses import replace

from tools.core.errors import Code, Failure, invalid
from tools.mail.adapters.imap.connection import Connection
from tools.mail.adapters.imap.fetch import has_marker
from tools.mail.adapters.imap.folders import Box, Folders
from tools.mail.adapters.imap.messages import Opened, Ref
from tools.mail.provider import MIRRORED, Folder, Outgoing, Place, Tidied, TidyAction, Tidying

_SEEN = "\\Seen"
_FLAGGED = "\\Flagged"
# The flag, whether it is set, and the action that takes that back.
_MARKS = {
    TidyAction.READ: (_SEEN, True, TidyAction.UNREAD),
    TidyAction.UNREAD: (_SEEN, False, TidyAction.READ),
    TidyAction.STAR: (_FLAGGED, True, TidyAction.UNSTAR),
    TidyAction.UNSTAR: (_FLAGGED, False, TidyAction.STAR),
}


def file_sent(connection: Connection, mail: Outgoing) -> None:
    folders = Folders(connection)
    if not has_marker(connection, folders, mail.marker, Folder.SENT):
        _append(connection, folders.make(folders.special(Folder.SENT)), mail, _SEEN)


def save_draft(connection: Connection, mail: Outgoing) -> None:
    folders = Folders(connection)
    _append(connection, folders.make(folders.special(Folder.DRAFTS)), mail, _SEEN, "\\Draft")


def tidy(connection: Connection, tidying: Tidying) -> Tidied:
    folders = Folders(connection)
    ref = Ref.parse(tidying.ref)
    source = folders.named(ref.folder)
    place = source and _look(Opened(connection, source, writable=True), ref)
    if not source or not place:
        raise Failure(Code.NOT_FOUND, "That mail is no longer where it was.")

    if tidying.action in _MARKS:
        flag, on, _ = _MARKS[tidying.action]
        marked = _marked(place, tidying.action)
        if marked == place:
            return Tidied(place, None)
        with connection.writing():
            (connection.client.add_flags if on else connection.client.remove_flags)([ref.uid], [flag], silent=True)
        return _after_marking(marked, tidying)

    target = _target(folders, source, tidying)
    if target == source:
        return Tidied(place, None)
    if not (connection.offers("MOVE") or connection.offers("UIDPLUS")):
        raise Failure(Code.BLOCKED, "This IMAP server cannot move mail safely: it offers neither MOVE nor UIDPLUS.")
    if moved := _move(connection, ref, source, folders.make(target)):
        return _after_moving(replace(place, ref=str(moved), folder=target.kind), source, tidying)
    if arrived := _arrived(connection, target, tidying):
        return _after_moving(arrived, source, tidying)
    raise Failure(Code.UNCERTAIN, "The IMAP server did not say where the mail went.")


def find_tidied(connection: Connection, tidying: Tidying) -> Tidied | None:
    folders = Folders(connection)
    ref = Ref.parse(tidying.ref)
    source = folders.named(ref.folder)
    if not source:
        return None
    place = _look(Opened(connection, source), ref)
    if tidying.action in _MARKS:
        if place and place == _marked(place, tidying.action):
            return _after_marking(place, tidying)
        return None
    target = _target(folders, source, tidying)
    if target == source:
        return Tidied(place, None) if place else None
    # All Mail keeps what was moved out of it.
    if (place and not source.all_mail) or not folders.named(target.name):
        return None
    arrived = _arrived(connection, target, tidying)
    if not arrived:
        return None
    return _after_moving(arrived, source, tidying)


def _append(connection: Connection, box: Box, mail: Outgoing, *flags: str) -> None:
    with connection.writing():
        connection.client.append(box.name, mail.raw, flags)


def _look(opened: Opened, ref: Ref) -> Place | None:
    entry = opened.entries(opened.uids([ref])).get(ref.uid)
    return entry.place if entry else None


def _marked(place: Place, action: TidyAction) -> Place:
    flag, on, _ = _MARKS[action]
    if flag == _SEEN:
        return replace(place, unread=not on)
    return replace(place, starred=on)


def _after_marking(place: Place, tidying: Tidying) -> Tidied:
    return Tidied(place, Tidying(place.ref, _MARKS[tidying.action][2], message_id=tidying.message_id))


def _after_moving(place: Place, source: Box, tidying: Tidying) -> Tidied:
    return Tidied(place, Tidying(place.ref, TidyAction.RESTORE, source.name, tidying.message_id))


def _target(folders: Folders, source: Box, tidying: Tidying) -> Box:
    label = tidying.label or ""
    match tidying.action:
        case TidyAction.ARCHIVE:
            if source.kind in (Folder.ARCHIVE, Folder.SENT):
                return source
            return folders.special(Folder.ARCHIVE)
        case TidyAction.LABEL:
            return folders.label(label)
        case TidyAction.UNLABEL:
            if folders.label(label) != source:
                return source
            return folders.special(Folder.ARCHIVE)
        case TidyAction.RESTORE:
            if box := folders.named(label):
                return box
            raise invalid("The folder that this mail came from is gone.")
        case _:
            return folders.special(Folder(tidying.action.value))


def _move(connection: Connection, ref: Ref, source: Box, target: Box) -> Ref | None:
    """Out of the open folder. Return the new ref, if the server tells it."""
    client = connection.client
    # On Gmail a copy adds a label, whereas taking mail out of All Mail may delete it.
    stays = source.all_mail and target.kind in MIRRORED
    at_once = connection.offers("MOVE") and not stays
    with connection.writing():
        (client.move if at_once else client.copy)([ref.uid], target.name)
    answer = connection.wire.response("COPYUID")[1][-1]
    if not (at_once or stays):
        client.delete_messages([ref.uid], silent=True)
        # A plain EXPUNGE would also destroy whatever another app has marked as deleted.
        client.uid_expunge([ref.uid])
    if not answer:
        return None
    validity, _, uid = answer.split()
    return Ref(target.name, int(validity), int(uid.partition(b":")[0]))


def _arrived(connection: Connection, target: Box, tidying: Tidying) -> Place | None:
    if not tidying.message_id:
        return None
    opened = Opened(connection, target)
    uid = opened.bearing("Message-ID", tidying.message_id)
    return _look(opened, opened.ref(uid)) if uid else None
