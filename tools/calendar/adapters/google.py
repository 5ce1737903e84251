"""Google Calendar."""

import asyncio
import json
import uuid
from collections.abc import Sequence
from datetime import datetime, timedelta

from tools.calendar.adapters import google_json
from tools.calendar.model.event_text import about_event
from tools.calendar.model.events import CalendarInfo, Event, Patch
from tools.calendar.model.free_slots import Span
from tools.calendar.provider import (
    EventChanges,
    HeldParts,
    Resource,
    Target,
    conflict,
    gone,
    google_key,
    guests_cut,
    maybe_added,
    not_ours_to_answer,
    nothing_held,
)
from tools.core.errors import Code, Failure
from tools.core.net.http import Http
from tools.core.text.i18n import tr
from tools.core.tool import Json
from tools.google.account import GoogleAccount
from tools.google.transport import Api, ApiError

PAGE_SIZE = 1000
MOST_LIST_PAGES = 10
# Google may refuse a free/busy query over a long span, so one is asked in parts.
FREE_BUSY_SPAN = timedelta(days=60)
# Google sets these itself, so a copy of an event leaves them out.
_NOT_COPIED = (
    "id",
    "etag",
    "iCalUID",
    "htmlLink",
    "created",
    "updated",
    "creator",
    "organizer",
    "sequence",
    "hangoutLink",
)


class GoogleCalendar:
    poll = timedelta(minutes=5)
    fresh_for = timedelta()
    takes_default = True

    def __init__(self, account: GoogleAccount, http: Http, base_url: str) -> None:
        self.key = google_key(account.number)
        self._account = account
        self._api = Api(account, http, "calendar", "v3", f"{base_url}/calendar/v3/")

    @property
    def label(self) -> str:
        return self._account.service.label

    def account(self) -> str | None:
        return self._account.connection_id()

    async def calendars(self) -> list[CalendarInfo]:
        if self.account() is None:
            raise self._account.not_connected()
        found: list[Json] = []
        page = None
        for _ in range(MOST_LIST_PAGES):
            try:
                listed = await self._api.read("calendarList.list", maxResults=250, pageToken=page)
            except ApiError as error:
                # A token from elsewhere may cover events only, and so the primary calendar only.
                if error.reason != "insufficientPermissions":
                    raise
                listed = {"items": [{"id": "primary", "summary": "Google", "accessRole": "owner", "primary": True}]}
            found += [raw for raw in listed.get("items", ()) if not raw.get("deleted")]
            if not (page := listed.get("nextPageToken")):
                return google_json.calendar_infos(found)
        raise Failure(Code.BLOCKED, tr("The list of calendars does not end."))

    async def changes(
        self, calendar: CalendarInfo, checkpoint: str | None, held: HeldParts = nothing_held
    ) -> EventChanges:
        place = json.loads(checkpoint or "{}")
        try:
            listed = await self._api.read("events.list", calendarId=calendar.remote, maxResults=PAGE_SIZE, **place)
        except ApiError as error:
            # 410 is a sync token that has expired, and 400 a page token that has.
            if place and error.status in (400, 410):
                return await self.changes(calendar, None)
            raise
        items = listed.get("items", ())
        if items:
            resources = await asyncio.to_thread(lambda: {raw["id"]: _content(raw, calendar) for raw in items})
        else:
            resources = {}
        # A page can be empty and still not be the last.
        if page := listed.get("nextPageToken"):
            return EventChanges(resources, json.dumps(place | {"pageToken": page}), not place, more=True)
        following = {"syncToken": listed["nextSyncToken"]} if "nextSyncToken" in listed else {}
        return EventChanges(resources, json.dumps(following), not place)

    async def create(self, calendar: CalendarInfo, key: str, patch: Patch, *, outside: bool, notify: bool) -> None:
        marked = patch.model_copy(update={"outside": outside})
        await self._insert(calendar, key, google_json.changed_fields(marked, {}, None, key), notify)

    async def branch(self, calendar: CalendarInfo, key: str, series: Event, patch: Patch, *, notify: bool) -> None:
        raw = await self._current(calendar, Target(series))
        if raw.get("attendeesOmitted"):
            raise guests_cut()
        body = {name: value for name, value in raw.items() if name not in _NOT_COPIED}
        fields = google_json.changed_fields(patch, raw | {"start": {}, "end": {}}, series.timing, key)
        await self._insert(calendar, key, body | fields, notify)

    async def _insert(self, calendar: CalendarInfo, key: str, body: Json, notify: bool) -> None:
        try:
            await self._write("events.insert", calendar, notify, body=body | {"id": key})
        except ApiError as error:
            if error.status == 409:
                raise maybe_added() from None
            raise

    async def update(self, calendar: CalendarInfo, target: Target, patch: Patch, *, notify: bool) -> None:
        if patch.response and not calendar.primary:
            await self._require_own(calendar)
        raw = await self._current(calendar, target)
        body = google_json.changed_fields(patch, raw, target.event.timing, uuid.uuid4().hex)
        await self._write("events.patch", calendar, notify, raw, body=body)

    async def _require_own(self, calendar: CalendarInfo) -> None:
        """By Google's word now: the card may be older than what we know of whose calendar it is."""
        if not any(each.own for each in await self.calendars() if each.remote == calendar.remote):
            raise not_ours_to_answer()

    async def delete(self, calendar: CalendarInfo, target: Target, *, notify: bool) -> str:
        raw = await self._current(calendar, target)
        await self._write("events.delete", calendar, notify, raw)
        return str(raw["id"])

    async def restore(self, calendar: CalendarInfo, deleted: str) -> None:
        raw = await self._api.read("events.get", calendarId=calendar.remote, eventId=deleted)
        status = "tentative" if google_json.HOLD in google_json.private_properties(raw) else "confirmed"
        await self._write("events.patch", calendar, False, raw, body={"status": status})

    async def move(self, calendar: CalendarInfo, event: Event, destination: CalendarInfo, *, notify: bool) -> None:
        raw = await self._current(calendar, Target(event))
        await self._api.write(
            "events.move",
            calendarId=calendar.remote,
            eventId=raw["id"],
            destination=destination.remote,
            sendUpdates="all" if notify else "none",
        )

    async def busy_times(self, addresses: Sequence[str], start: datetime, end: datetime) -> dict[str, list[Span]]:
        found: dict[str, list[Span]] = {address: [] for address in addresses}
        while found and start < end:
            until = min(start + FREE_BUSY_SPAN, end)
            asked = {"timeMin": start.isoformat(), "timeMax": until.isoformat(), "items": [{"id": a} for a in found]}
            answer = await self._api.read("freebusy.query", body=asked)
            for address in list(found):
                spans = google_json.busy_times(answer, address)
                if spans is None:
                    del found[address]
                else:
                    found[address] += spans
            start = until
        return found

    async def _current(self, calendar: CalendarInfo, target: Target) -> Json:
        """What to write to, as Google has it now, once it is known to be the version that the card showed."""
        raw = await self._api.read("events.get", calendarId=calendar.remote, eventId=target.event.resource)
        if raw.get("status") == "cancelled":
            raise gone()
        if google_json.version(raw) != target.event.version:
            raise conflict()
        if not target.slot or target.event.slot:
            return raw
        # An occurrence's id is officially opaque, so Google is asked for it.
        start = google_json.original_start(target.slot)
        listed = await self._api.read(
            "events.instances", calendarId=calendar.remote, eventId=raw["id"], originalStart=start
        )
        for instance in listed.get("items", ()):
            found = google_json.event(instance, calendar)
            if found.slot == target.slot and not found.cancelled:
                return dict(instance)
        raise gone()

    async def _write(
        self, method: str, calendar: CalendarInfo, notify: bool, raw: Json | None = None, **rest: Json
    ) -> None:
        parameters: Json = {"calendarId": calendar.remote, "sendUpdates": "all" if notify else "none", **rest}
        if raw:
            parameters["eventId"] = raw["id"]
        if "body" in rest:
            # Without these, Google drops what they name.
            parameters |= {"conferenceDataVersion": 1, "supportsAttachments": True}
            # Only for an event with a label: this version ignores a colour, and removes a label that is not sent.
            if label := (raw or rest["body"]).get("eventLabelId"):
                parameters |= {"eventLabelVersion": 1, "body": rest["body"] | {"eventLabelId": label}}
        headers = {"if-match": raw["etag"]} if raw and "etag" in raw else {}
        await self._api.write(method, headers, **parameters)


def _content(raw: Json, calendar: CalendarInfo) -> Resource:
    if raw.get("status") == "cancelled" and "originalStartTime" not in raw:
        return Resource()
    # It says where the owner works that day, and is nothing that happens.
    if raw.get("eventType") == "workingLocation":
        return Resource()
    try:
        return Resource([google_json.event(raw, calendar)])
    except (Failure, KeyError, TypeError, ValueError, AttributeError, OverflowError) as error:
        reason = error.message if isinstance(error, Failure) else tr("Google's record of it is malformed.")
        sentence = about_event(str(raw.get("summary", "")), reason)
        return Resource(skipped=[sentence], skipped_spans=[google_json.rough_span_of(raw)])
