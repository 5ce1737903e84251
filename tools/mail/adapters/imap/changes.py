"""What changed in an IMAP account, found by comparing it with the last listing."""

import imaplib
import secrets
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from tools.mail.adapters.imap.connection import Connection, is_refusal
from tools.mail.adapters.imap.folders import Box, Folders
from tools.mail.adapters.imap.messages import Entry, Opened, Ref, between
from tools.mail.provider import MailboxChanges, Place

Status = Mapping[bytes, int]

# Mail that has grown old is followed this much longer, and then only if the caller asks about it.
_GRACE = timedelta(days=7)


@dataclass(frozen=True)
class _Contents:
    status: Status
    entries: Mapping[str, Entry]


@dataclass(frozen=True)
class Listing:
    checkpoint: str
    since: datetime
    folders: Mapping[Box, _Contents]


def compare(
    connection: Connection, last: Listing | None, since: datetime, older: Sequence[str], told: Mapping[str, Place]
) -> tuple[MailboxChanges, Listing]:
    """`told` is what the caller has learnt since `last` in other ways, which may have been overtaken unseen."""
    earlier = last.folders if last else {}
    before = _by_ref(earlier)
    known = {*before, *older, *told}
    folders = _list(connection, earlier, since, known)
    now = _by_ref(folders)
    newest_first = sorted(now.values(), key=lambda entry: entry.received_at, reverse=True)
    if last is None:
        changes = MailboxChanges([entry.place for entry in newest_first], secrets.token_hex(8), [], [], whole=True)
    else:
        present, changed = _differences(newest_first, before, told, since)
        gone = sorted(known - now.keys())
        checkpoint = secrets.token_hex(8) if present or changed or gone else last.checkpoint
        changes = MailboxChanges(present, checkpoint, changed, gone)
    return changes, Listing(changes.checkpoint, since, _still_followed(folders, since, set(older)))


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


def _list(
    connection: Connection, earlier: Mapping[Box, _Contents], since: datetime, known: set[str]
) -> dict[Box, _Contents]:
    wanted = defaultdict(set)
    for ref in known:
        wanted[Ref.parse(ref).folder].add(ref)
    boxes = Folders(connection).mirrored()
    # Statuses come first, so that whatever happens during the listing shows in the next ones.
    statuses = _statuses(connection, boxes)
    folders = {}
    for box in boxes:
        status = statuses.get(box.name, {})
        contents = earlier.get(box)
        if contents and _is_current(contents, status, wanted[box.name]):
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
    entries = opened.entries(uids).values()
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
