"""What changed in Gmail: from its history, or from listings when there is none."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from datetime import datetime

from tools.core.errors import Code
from tools.google.transport import ApiError
from tools.mail.adapters.gmail_calls import PAGE_SIZE, Calls, epoch, together
from tools.mail.adapters.gmail_json import History, Profile, place_of
from tools.mail.provider import MIRRORED, Changes, Place

# Up to so many changed messages are asked after one by one. Thousands would never fit a minute's quota.
_FEW = 25
# How many messages beyond the mirrored days are listed in search of older ones.
_DEPTH = 10_000
_UNMIRRORED = frozenset({"SPAM", "TRASH", "DRAFT"})
_TELLING = ("DRAFT", "CHAT", "SENT", "INBOX", "UNREAD", "STARRED")


@dataclass
class _News:
    token: str
    # Oldest first.
    touched: list[str] = field(default_factory=list)
    arrived: set[str] = field(default_factory=set)
    deleted: set[str] = field(default_factory=set)


async def changes(calls: Calls, token: str | None, since: datetime, older: Sequence[str]) -> Changes:
    news = await _history(calls, token) if token and token.isdecimal() else None
    if news is None:
        # Taken first, so that whatever happens during the listing is in the next history.
        profile = await calls.read(Profile, "getProfile")
        return Changes(await _listing(calls, since, older), profile.history_id, whole=True)
    touched = list(dict.fromkeys(reversed(news.touched)))
    places = await _places(calls, since, [ref for ref in touched if ref not in news.deleted])
    kept = {place.ref for place in places}
    return Changes(
        present=[place for place in places if place.ref in news.arrived],
        token=news.token,
        changed=[place for place in places if place.ref not in news.arrived],
        gone=[ref for ref in touched if ref not in kept],
    )


async def _history(calls: Calls, token: str) -> _News | None:
    """None if Gmail no longer remembers that far back."""
    news, page_token = _News(token), None
    while True:
        try:
            page = await calls.read(
                History, "history.list", startHistoryId=token, maxResults=PAGE_SIZE, pageToken=page_token
            )
        except ApiError as error:
            if error.code in (Code.NOT_FOUND, Code.INVALID):
                return None
            raise
        for record in page.history:
            events = (*record.messages_added, *record.labels_added, *record.labels_removed, *record.messages_deleted)
            news.touched += (event.message.id for event in events)
            news.deleted.update(event.message.id for event in record.messages_deleted)
            news.arrived.update(event.message.id for event in record.messages_added)
            news.arrived.update(event.message.id for event in record.labels_removed if event.label_ids & _UNMIRRORED)
        page_token = page.next_page_token
        if not page_token:
            news.token = page.history_id or token
            return news


async def _places(calls: Calls, since: datetime, refs: Sequence[str]) -> list[Place]:
    """Those of `refs` that are in a mirrored folder, newest first. History promises only their ids."""
    if len(refs) > _FEW:
        wanted = set(refs)
        return [place for place in await _listing(calls, since, wanted) if place.ref in wanted]
    messages = sorted(await calls.messages(refs, "minimal"), key=lambda message: -message.internal_date)
    return [message.place for message in messages if message.place.folder in MIRRORED]


async def _listing(calls: Calls, since: datetime, older: Collection[str]) -> list[Place]:
    """Mail from `since` on, then what is found of `older`. Listing a label costs a quarter of asking after one mail."""
    recent = f"after:{epoch(since)}"
    refs = await calls.refs(recent)
    scope, most = recent, None
    if missing := set(older).difference(refs):
        scope, most = "", len(refs) + _DEPTH
        refs += (ref for ref in await calls.refs(most=most) if ref in missing)
    if not refs:
        return []
    listed = await together(calls.refs(scope, label, most=most) for label in _TELLING)
    holders = {label: set(each) for label, each in zip(_TELLING, listed, strict=True)}
    places = (place_of(ref, {label for label in _TELLING if ref in holders[label]}) for ref in refs)
    return [place for place in places if place.folder in MIRRORED]
