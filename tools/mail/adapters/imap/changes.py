"""What changed in an IMAP account, found by comparing it with the last listing."""

import imaplib
import math
import secrets
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from tools.mail.adapters.imap.connection import Connection, is_refusal
from tools.mail.adapters.imap.folders import Box, Folders
from tools.mail.adapters.imap.messages import Entry, Opened, Ref, between
from tools.mail.provider import Folder, MailboxChanges, Place

Status = Mapping[bytes, int]

# Mail that has grown old is followed this much longer, and then only if the caller asks about it.
_GRACE = timedelta(days=7)
# Where it takes commands to see whether a folder has changed, those beside the inbox and Sent take turns: this many
# in a listing at least, and each once in this many listings.
_FOLDERS_A_TURN = 3
_TURNS = 10


@dataclass(frozen=True)
class _Contents:
    status: Status
    entries: Mapping[str, Entry]


@dataclass(frozen=True)
class Listing:
    checkpoint: str
    since: datetime
    folders: Mapping[Box, _Contents]
    turn: int


def compare(
    connection: Connection, last: Listing | None, since: datetime, older: Sequence[str], told: Mapping[str, Place]
) -> tuple[MailboxChanges, Listing]:
    """`told` is what the caller has learnt since `last` in other ways, which may have been overtaken unseen."""
    earlier = last.folders if last else {}
    before = _by_ref(earlier)
    known = {*before, *older, *told}
    turn = last.turn + 1 if last else 0
    boxes = Folders(connection).mirrored()
    news = [ref for ref, place in told.items() if ref not in before or before[ref].place != place]
    due = _due(boxes, turn, news)
    folders = _list(connection, boxes, due, earlier, since, known)
    if len(due) < len(boxes) and not before.keys() <= _by_ref(folders).keys():
        # What has left one folder may be in any other.
        folders = _list(connection, boxes, set(boxes) - due, folders, since, known & _by_ref(folders).keys())
    now = _by_ref(folders)
    newest_first = sorted(now.values(), key=lambda entry: entry.received_at, reverse=True)
    if last is None:
        changes = MailboxChanges([entry.place for entry in newest_first], secrets.token_hex(8), [], [], whole=True)
    else:
        present, changed = _differences(newest_first, before, told, since)
        gone = sorted(known - now.keys())
        checkpoint = secrets.token_hex(8) if present or changed or gone else last.checkpoint
        changes = MailboxChanges(present, checkpoint, changed, gone)
    return changes, Listing(changes.checkpoint, since, _still_followed(folders, since, set(older)), turn)


def _by_ref(folders: Mapping[Box, _Contents]) -> dict[str, Entry]:
    return {ref: entry for contents in folders.values() for ref, entry in contents.entries.items()}


def _differences(
    entries: Sequence[Entry], before: Mapping[str, Entry], told: Mapping[str, Place], since: datetime
) -> tuple[list[Place], list[Place]]:
    """The places that are new, and those that have changed."""
    present = []
    changed = []
    for entry in entries:
        place = entry.place
        old = before.get(place.ref)
        if old is None and entry.received_at >= since:
            present.append(place)
        elif old is None or old.place != place or told.get(place.ref, place) != place:
            changed.append(place)
    return present, changed


def _still_followed(folders: Mapping[Box, _Contents], since: datetime, older: set[str]) -> dict[Box, _Contents]:
    followed = {}
    for box, contents in folders.items():
        entries = {
            ref: entry for ref, entry in contents.entries.items() if ref in older or entry.received_at >= since - _GRACE
        }
        followed[box] = _Contents(contents.status, entries)
    return followed


def _due(boxes: Sequence[Box], turn: int, news: Iterable[str]) -> set[Box]:
    """The folders to look at even if nothing shows that they have changed. `news` are refs that we know have."""
    touched = {Ref.parse(ref).folder for ref in news}
    due = {box for box in boxes if box.kind is not Folder.ARCHIVE or box.name in touched}
    others = [box for box in boxes if box.kind is Folder.ARCHIVE]
    if others:
        share = max(_FOLDERS_A_TURN, math.ceil(len(others) / _TURNS))
        due.update(others[(turn * share + step) % len(others)] for step in range(share))
    return due


def _list(
    connection: Connection,
    boxes: Sequence[Box],
    due: set[Box],
    earlier: Mapping[Box, _Contents],
    since: datetime,
    known: set[str],
) -> dict[Box, _Contents]:
    wanted = defaultdict(set)
    for ref in known:
        wanted[Ref.parse(ref).folder].add(ref)
    resting = {box for box in earlier.keys() - due if wanted[box.name] <= earlier[box].entries.keys()}
    # Statuses come first, so that whatever happens during the listing shows in the next ones.
    statuses = _statuses(connection, [box for box in boxes if box not in resting])
    folders = {}
    for box in boxes:
        status = statuses.get(box.name, {})
        contents = earlier.get(box)
        is_left = box in resting and (not status or status == earlier[box].status)
        if contents and (is_left or _is_current(contents, status, wanted[box.name])):
            folders[box] = contents
        elif opened := Opened.if_readable(connection, box):
            folders[box] = _Contents(status, _entries(opened, since, wanted[box.name]))
    return folders


def _is_current(contents: _Contents, status: Status, wanted: set[str]) -> bool:
    if not status or status != contents.status or not wanted <= contents.entries.keys():
        return False
    # Only CONDSTORE's counter moves when a flag does.
    return bool(status.get(b"HIGHESTMODSEQ")) or not contents.entries


def _entries(opened: Opened, since: datetime, wanted: set[str]) -> dict[str, Entry]:
    uids = opened.search(between(since))
    uids += opened.remaining(set(opened.uids(map(Ref.parse, wanted))).difference(uids))
    entries = list(opened.entries(uids).values())
    # Listed all the same, so that a known mail is not taken for gone, and the owner hears of one that never comes.
    entries += [Entry(place, since, 0) for place in opened.refused_places()]
    return {entry.place.ref: entry for entry in entries if entry.received_at >= since or entry.place.ref in wanted}


def _statuses(connection: Connection, boxes: Sequence[Box]) -> dict[str, Status]:
    items = ["MESSAGES", "UIDNEXT", "UIDVALIDITY"]
    if connection.offers("CONDSTORE"):
        items.append("HIGHESTMODSEQ")
    statuses = _all_statuses(connection, items) if connection.offers("LIST-STATUS") else {}
    for box in boxes:
        if box.name not in statuses:
            try:
                statuses[box.name] = connection.client.folder_status(box.name, items)
            except imaplib.IMAP4.error as error:
                # Opening the folder will tell what is wrong with it.
                if not is_refusal(error):
                    raise
    return statuses


def _all_statuses(connection: Connection, items: Sequence[str]) -> dict[str, Status]:
    """In one round trip, however many folders there are (RFC 5819)."""
    from imapclient import imap_utf7
    from imapclient.response_parser import parse_response

    connection.wire.list('""', f'"*" RETURN (STATUS ({" ".join(items)}))')
    answers = parse_response([line for line in connection.wire.response("STATUS")[1] if line])
    return {
        str(imap_utf7.decode(name)): dict(zip(values[::2], values[1::2], strict=True))
        for name, values in zip(answers[::2], answers[1::2], strict=True)
    }
