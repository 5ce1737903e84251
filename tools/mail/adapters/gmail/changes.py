"""What changed in Gmail: from its history, or from listings when there is none."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from itertools import takewhile

from tools.core.errors import Code
from tools.google.transport import ApiError
from tools.mail.adapters.gmail.calls import PAGE_SIZE, Calls, epoch, together
from tools.mail.adapters.gmail.messages import History, Profile, place_of
from tools.mail.provider import MIRRORED, MailboxChanges, Place

# Up to so many changed messages are asked after one by one. Thousands would never fit a minute's quota.
_FEW = 25
# How many messages beyond the mirrored days are listed in search of older ones.
_DEPTH = 10_000
_UNMIRRORED = frozenset({"SPAM", "TRASH", "DRAFT"})
_TELLING = ("DRAFT", "CHAT", "SENT", "INBOX", "UNREAD", "STARRED")


@dataclass
class _History:
    checkpoint: str
    # Oldest first.
    touched: list[str] = field(default_factory=list)
    arrived: set[str] = field(default_factory=set)
    deleted: set[str] = field(default_factory=set)


async def changes(calls: Calls, checkpoint: str | None, since: datetime, older: Sequence[str]) -> MailboxChanges:
    if checkpoint and checkpoint.isdecimal() and (history := await _history(calls, checkpoint)):
        return await _from_history(calls, history, since)
    # Taken first, so that whatever happens during the listing is in the next history.
    profile = await calls.read(Profile, "getProfile")
    return MailboxChanges(await _listing(calls, await _recent(calls, since), older), profile.history_id, whole=True)


async def _from_history(calls: Calls, history: _History, since: datetime) -> MailboxChanges:
    touched = list(dict.fromkeys(reversed(history.touched)))
    places, recent = await _places(calls, since, [ref for ref in touched if ref not in history.deleted])
    kept = {place.ref for place in places}
    # All recent mail belongs in the mirror, so it does not depend on one record of its arrival.
    due = history.arrived | recent
    return MailboxChanges(
        present=[place for place in places if place.ref in due],
        checkpoint=history.checkpoint,
        changed=[place for place in places if place.ref not in due],
        gone=[ref for ref in touched if ref not in kept],
    )


async def _history(calls: Calls, checkpoint: str) -> _History | None:
    """None if Gmail no longer remembers that far back."""
    history = _History(checkpoint)
    page_token = None
    while True:
        try:
            page = await calls.read(
                History, "history.list", startHistoryId=checkpoint, maxResults=PAGE_SIZE, pageToken=page_token
            )
        except ApiError as error:
            if error.code in (Code.NOT_FOUND, Code.INVALID):
                return None
            raise
        for record in page.history:
            events = (*record.messages_added, *record.labels_added, *record.labels_removed, *record.messages_deleted)
            history.touched += (event.message.id for event in events)
            history.deleted.update(event.message.id for event in record.messages_deleted)
            history.arrived.update(event.message.id for event in record.messages_added)
            history.arrived.update(event.message.id for event in record.labels_removed if event.label_ids & _UNMIRRORED)
        page_token = page.next_page_token
        if not page_token:
            history.checkpoint = page.history_id or checkpoint
            return history


async def _places(calls: Calls, since: datetime, refs: Sequence[str]) -> tuple[list[Place], set[str]]:
    """Those of `refs` that are in a mirrored folder, newest first, and which are recent. History promises only ids."""
    if len(refs) <= _FEW:
        try:
            messages = sorted(await calls.messages(refs, "minimal"), key=lambda message: -message.internal_date)
            places = [message.place for message in messages if message.place.folder in MIRRORED]
            return places, {message.id for message in messages if message.received_at >= since}
        except ApiError as error:
            # One mail that Gmail cannot serve must not hold up all later changes.
            if error.code not in (Code.UNAVAILABLE, Code.INVALID):
                raise
    wanted = set(refs)
    recent = await _recent(calls, since)
    return [place for place in await _listing(calls, recent, wanted) if place.ref in wanted], set(recent)


async def _recent(calls: Calls, since: datetime) -> list[str]:
    """Newest first. A search may not know the very newest mail yet, and the next history would not name it either."""
    found = await calls.refs(f"after:{epoch(since)}")
    late = []
    for ref in takewhile(lambda ref: ref not in found, await calls.refs(most=_FEW)):
        message = await calls.message(ref, "minimal")
        if message and message.received_at < since:
            break
        late.append(ref)
    return late + found


async def _listing(calls: Calls, recent: Sequence[str], older: Collection[str]) -> list[Place]:
    """All of `recent`, then what is found of `older`. Listing a label costs a quarter of asking after one mail."""
    # A mail is no deeper in a label's listing than in the whole one, but more may arrive meanwhile.
    refs = list(recent)
    most = len(recent) + PAGE_SIZE
    if missing := set(older).difference(recent):
        refs += (ref for ref in await calls.refs(most=len(recent) + _DEPTH) if ref in missing)
    if len(refs) > len(recent):
        most += _DEPTH
    listed = await together(calls.refs(label=label, most=most) for label in _TELLING)
    holders = {label: set(each) for label, each in zip(_TELLING, listed, strict=True)}
    places = (place_of(ref, {label for label in _TELLING if ref in holders[label]}) for ref in refs)
    return [place for place in places if place.folder in MIRRORED]
