"""Putting mail into IMAP folders, flagging it and moving it, without ever deleting any for good."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice

from tools.core.errors import Code, Failure, invalid
from tools.core.text.i18n import tr
from tools.mail.adapters.imap import labels
from tools.mail.adapters.imap.connection import Connection
from tools.mail.adapters.imap.fetch import has_marker
from tools.mail.adapters.imap.folders import Box, Folders
from tools.mail.adapters.imap.messages import Opened, Ref, refused_mail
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
_LABELLING = {TidyAction.LABEL: TidyAction.UNLABEL, TidyAction.UNLABEL: TidyAction.LABEL}

# On Gmail, the labels of each mail that is on its way to Trash or Spam, by its ref. They may be dropped there, so an
# entry stays for as long as the answer to its move is missing.
KeptLabels = dict[str, list[str]]


def file_sent(connection: Connection, mail: Outgoing) -> None:
    folders = Folders(connection)
    if not has_marker(connection, folders, mail.marker, Folder.SENT):
        sent = folders.make(folders.special(Folder.SENT))
        with connection.writing():
            connection.client.append(sent.name, mail.with_bcc, [_SEEN])


def tidy(connection: Connection, tidying: Tidying, kept: KeptLabels) -> Tidied:
    folders = Folders(connection)
    ref = Ref.parse(tidying.ref)
    source = folders.named(ref.folder)
    place = source and _look(Opened(connection, source, writable=True), ref)
    if not source or not place:
        raise _gone()

    if tidying.action in _MARKS:
        marked = _marked(place, tidying.action)
        if marked == place:
            return Tidied(place, None)
        _mark(connection, [ref.uid], tidying.action)
        return _after_marking(marked, tidying)

    if label := _gmail_label(connection, folders, source, tidying):
        if _is_labelled_so(connection, ref, label, tidying):
            return Tidied(place, None)
        if tidying.action == TidyAction.LABEL:
            labels.add(connection, ref.uid, [label])
        else:
            labels.remove(connection, ref.uid, label)
        return _after_labelling(place, tidying)

    target = _target(folders, source, tidying)
    if target == source:
        _put_labels_back(connection, target, place, tidying)
        return Tidied(place, None)
    if not (connection.offers("MOVE") or connection.offers("UIDPLUS")):
        raise Failure(Code.BLOCKED, tr("This IMAP server cannot move mail safely: it offers neither MOVE nor UIDPLUS."))
    if connection.is_gmail and target.kind not in MIRRORED:
        kept[tidying.ref] = labels.of(connection, ref.uid)
    target = folders.make(target)
    if moved := _move(connection, ref, source, target):
        arrived: Place | None = replace(place, ref=str(moved), folder=target.kind)
    else:
        arrived = _arrived(connection, target, tidying)
    if not arrived:
        raise _went_untold()
    _put_labels_back(connection, target, arrived, tidying)
    return _after_moving(arrived, source, tidying, kept.pop(tidying.ref, []))


def tidy_together(connection: Connection, tidyings: Sequence[Tidying]) -> list[Tidied | Failure] | None:
    """The same for mails of one folder, in one command. None, with nothing changed, if each needs its own."""
    folders = Folders(connection)
    first = tidyings[0]
    source = folders.named(Ref.parse(first.ref).folder)
    if source is None or not _takes_one_command(connection, folders, source, first):
        return None
    opened = Opened(connection, source, writable=True)
    entries = opened.entries(opened.uids(Ref.parse(tidying.ref) for tidying in tidyings))
    if opened.refused or not entries:
        return None

    by_ref = {tidying.ref: tidying for tidying in tidyings}
    results: dict[str, Tidied | Failure] = {}
    if first.action in _MARKS:
        _mark(connection, list(entries), first.action)
        for place in (entry.place for entry in entries.values()):
            marked = _marked(place, first.action)
            results[place.ref] = Tidied(place, None) if marked == place else _after_marking(marked, by_ref[place.ref])
    else:
        target = folders.make(_target(folders, source, first))
        with connection.writing():
            connection.client.move(list(entries), target.name)
        moved = _new_refs(connection, target, len(entries))
        for uid, entry in entries.items():
            ref = entry.place.ref
            if uid in moved:
                arrived = replace(entry.place, ref=str(moved[uid]), folder=target.kind)
                results[ref] = _after_moving(arrived, source, by_ref[ref], [])
            else:
                results[ref] = _went_untold()
    return [results.get(tidying.ref) or _gone() for tidying in tidyings]


def _takes_one_command(connection: Connection, folders: Folders, source: Box, tidying: Tidying) -> bool:
    if tidying.action in _MARKS:
        return True
    if _gmail_label(connection, folders, source, tidying):
        return False
    target = _target(folders, source, tidying)
    if target == source or _stays(connection, source, target):
        return False
    # Gmail may drop a mail's labels in Trash and Spam, so each mail's are read before, and put back after.
    if connection.is_gmail and not (source.kind in MIRRORED and target.kind in MIRRORED):
        return False
    return connection.offers("MOVE") and connection.offers("UIDPLUS")


def find_tidied(connection: Connection, tidying: Tidying, kept: KeptLabels) -> Tidied | None:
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
    if label := _gmail_label(connection, folders, source, tidying):
        if place and _is_labelled_so(connection, ref, label, tidying):
            return _after_labelling(place, tidying)
        return None
    target = _target(folders, source, tidying)
    if target == source:
        if place and not _labels_to_put_back(connection, place, tidying):
            return Tidied(place, None)
        return None
    if not folders.named(target.name):
        return None
    if place and not _stays(connection, source, target):
        if not connection.offers("MOVE") and _arrived(connection, target, tidying):
            raise Failure(Code.UNCERTAIN, tr("The mail was copied, and is also still where it was."))
        return None
    arrived = _arrived(connection, target, tidying)
    if not arrived or _labels_to_put_back(connection, arrived, tidying):
        return None
    return _after_moving(arrived, source, tidying, kept.get(tidying.ref, []))


def _gone() -> Failure:
    return Failure(Code.NOT_FOUND, tr("That mail is no longer where it was."))


def _went_untold() -> Failure:
    return Failure(Code.UNCERTAIN, tr("The IMAP server did not say where the mail went."))


def _mark(connection: Connection, uids: Sequence[int], action: TidyAction) -> None:
    flag, on, _ = _MARKS[action]
    with connection.writing():
        (connection.client.add_flags if on else connection.client.remove_flags)(uids, [flag], silent=True)


def _look(opened: Opened, ref: Ref) -> Place | None:
    entry = opened.entries(opened.uids([ref])).get(ref.uid)
    if ref.uid in opened.refused:
        raise refused_mail()
    return entry.place if entry else None


def _marked(place: Place, action: TidyAction) -> Place:
    flag, on, _ = _MARKS[action]
    if flag == _SEEN:
        return replace(place, unread=not on)
    return replace(place, starred=on)


def _after_marking(place: Place, tidying: Tidying) -> Tidied:
    return Tidied(place, Tidying(place.ref, _MARKS[tidying.action][2], message_id=tidying.message_id))


def _after_labelling(place: Place, tidying: Tidying) -> Tidied:
    return Tidied(place, replace(tidying, action=_LABELLING[tidying.action]))


def _after_moving(place: Place, source: Box, tidying: Tidying, had_labels: Sequence[str]) -> Tidied:
    way_back = "\n".join([source.name, *had_labels])
    return Tidied(place, Tidying(place.ref, TidyAction.RESTORE, way_back, tidying.message_id))


def _way_back(restore: Tidying) -> tuple[str, list[str]]:
    """The folder that the mail came from, and the labels that it had on Gmail."""
    folder, *had_labels = (restore.label or "").split("\n")
    return folder, had_labels


def _gmail_label(connection: Connection, folders: Folders, source: Box, tidying: Tidying) -> str | None:
    """The label to put on or take off, if that is done without a move. The open folder's own label is not."""
    if not connection.is_gmail or tidying.action not in _LABELLING:
        return None
    box = folders.label(tidying.label or "")
    return None if box == source else box.name


def _is_labelled_so(connection: Connection, ref: Ref, label: str, tidying: Tidying) -> bool:
    has_it = not labels.missing(connection, ref.uid, [label])
    return has_it == (tidying.action == TidyAction.LABEL)


def _labels_to_put_back(connection: Connection, place: Place, tidying: Tidying) -> list[str]:
    """The mail's folder must be open."""
    if tidying.action != TidyAction.RESTORE or not (had_labels := _way_back(tidying)[1]):
        return []
    return labels.missing(connection, Ref.parse(place.ref).uid, had_labels)


def _put_labels_back(connection: Connection, box: Box, place: Place, tidying: Tidying) -> None:
    if tidying.action == TidyAction.RESTORE and _way_back(tidying)[1]:
        Opened(connection, box, writable=True)
        if dropped := _labels_to_put_back(connection, place, tidying):
            labels.add(connection, Ref.parse(place.ref).uid, dropped)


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
            if box := folders.named(_way_back(tidying)[0]):
                return box
            raise invalid(tr("The folder that this mail came from is gone."))
        case _:
            return folders.special(Folder(tidying.action.value))


def _stays(connection: Connection, source: Box, target: Box) -> bool:
    """On Gmail a copy adds a label, whereas taking mail out of All Mail or Sent may delete it."""
    return connection.is_gmail and (source.all_mail or source.kind is Folder.SENT) and target.kind in MIRRORED


def _move(connection: Connection, ref: Ref, source: Box, target: Box) -> Ref | None:
    """Out of the open folder. Return the new ref, if the server tells it."""
    client = connection.client
    stays = _stays(connection, source, target)
    at_once = connection.offers("MOVE") and not stays
    with connection.writing():
        (client.move if at_once else client.copy)([ref.uid], target.name)
    moved = _new_refs(connection, target, 1)
    if not (at_once or stays):
        client.delete_messages([ref.uid], silent=True)
        # A plain EXPUNGE would also destroy whatever another app has marked as deleted.
        client.uid_expunge([ref.uid])
    return moved.get(ref.uid)


def _new_refs(connection: Connection, target: Box, most: int) -> dict[int, Ref]:
    """By its old UID, where the last command put each mail."""
    refs = {}
    for answer in filter(None, connection.wire.response("COPYUID")[1]):
        validity, old, new = answer.split()
        for old_uid, new_uid in islice(zip(_uids_in(old), _uids_in(new), strict=False), most):
            refs[old_uid] = Ref(target.name, int(validity), new_uid)
    return refs


def _uids_in(uid_set: bytes) -> Iterator[int]:
    """Like 4,7:9."""
    for part in uid_set.split(b","):
        ends = [int(end) for end in part.split(b":")]
        yield from range(min(ends), max(ends) + 1)


def _arrived(connection: Connection, target: Box, tidying: Tidying) -> Place | None:
    if not tidying.message_id:
        return None
    opened = Opened(connection, target)
    uid = opened.bearing("Message-ID", tidying.message_id)
    return _look(opened, opened.ref(uid)) if uid else None
