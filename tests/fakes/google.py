"""Google's OAuth endpoints and Calendar API, with their statuses, and bodies checked against the discovery file."""

import base64
import copy
import hashlib
import itertools
import json
import re
from datetime import UTC, datetime
from functools import cache
from importlib.resources import files
from urllib.parse import unquote
from zoneinfo import ZoneInfo

from aiohttp import web

from tests.fakes.server import Server

CLIENT_ID, CLIENT_SECRET = "dummy-client.apps.example", "dummy-client-secret"
REFRESH_TOKEN = "dummy-refresh-token"
SCOPE = "https://www.googleapis.com/auth/calendar"
ME = "owner@example.com"
USER_CODE = "WXYZ-ABCD"


@cache
def _schemas():
    return json.loads((files("googleapiclient") / "discovery_cache/documents/calendar.v3.json").read_bytes())["schemas"]


def _check(value, schema):
    schema = _schemas()[schema["$ref"]] if "$ref" in schema else schema
    kinds = {"object": dict, "array": list, "string": str, "boolean": bool, "integer": int}
    assert value is None or isinstance(value, kinds[schema["type"]]), f"{value!r} is no {schema['type']}"
    for each in value if isinstance(value, list) else ():
        _check(each, schema["items"])
    for name, each in value.items() if isinstance(value, dict) else ():
        member = schema.get("properties", {}).get(name) or schema.get("additionalProperties")
        assert member, f"unknown field {name}"
        _check(each, member)


def _merged(old, patch):
    """Objects merge, null clears, and arrays are replaced whole."""
    new = dict(old)
    for name, value in patch.items():
        new[name] = _merged(old.get(name, {}), value) if isinstance(value, dict) else value
    return {name: value for name, value in new.items() if value is not None}


def _understood(body, query):
    """Attachments and labels count only for a client that says it knows them, and labels then replace colours."""
    ignored = {"colorId" if query.get("eventLabelVersion") == "1" else "eventLabelId"}
    if query.get("supportsAttachments") != "true":
        ignored.add("attachments")
    return {name: value for name, value in body.items() if name not in ignored}


def error_body(status, reason):
    return {"error": {"code": status, "message": reason, "errors": [{"reason": reason}]}}


def _error(status, reason):
    return web.json_response(error_body(status, reason), status=status)


def _oauth_error(status, error):
    return web.json_response({"error": error, "error_description": "Forbidden"}, status=status)


def _clock(zone):
    """Google also names a zone by its offset."""
    if zone.startswith(("GMT+", "GMT-")):
        return datetime.strptime(zone, "GMT%z").tzinfo
    return ZoneInfo(zone)


def moment(text, zone="Europe/Berlin"):
    if "T" not in text:
        return {"date": text}
    parsed = datetime.fromisoformat(text)
    return {
        "dateTime": (parsed if parsed.tzinfo else parsed.replace(tzinfo=_clock(zone))).isoformat(),
        "timeZone": zone,
    }


class AccessTokens(set):
    def __init__(self):
        super().__init__()
        self.made_from = {}

    def refresh_token_of(self, request):
        return self.made_from.get(request.headers.get("authorization", "").removeprefix("Bearer "))


class FakeGoogle(Server):
    def __init__(self, address=ME):
        super().__init__()
        self.address = address
        # Further accounts behind this server, by their refresh token.
        self.others = {}
        self.client_type = "tv"
        self.device = "authorization_pending"
        self.device_codes = []
        self.challenge = None
        self.grant = {"refresh_token": REFRESH_TOKEN, "scope": SCOPE}
        self.refresh_tokens = {REFRESH_TOKEN}
        self.access_tokens = AccessTokens()
        self.calendars, self.events = {}, {}
        # (method, query, body) of each write that took effect.
        self.writes = []
        # By address, the busy (start, end) of each colleague who shows them; and by address, each group's members.
        self.busy, self.groups = {}, {}
        self.page_size = 1000
        self.starts_with_an_empty_page = False
        self.oldest_sync_token = 0
        self._revision = itertools.count(1)
        self._changed = {}
        self.add_calendar(address, primary=True)

    def add_account(self, address, refresh_token):
        other = self.others[refresh_token] = FakeGoogle(address)
        other.access_tokens, other.violations = self.access_tokens, self.violations
        self.refresh_tokens.add(refresh_token)
        return other

    async def _serve(self, request):
        if other := self.others.get(self.access_tokens.refresh_token_of(request)):
            return await other._serve(request)
        return await super()._serve(request)

    def add_calendar(self, calendar_id, **fields):
        entry = {"id": calendar_id, "summary": calendar_id, "accessRole": "owner", "selected": True}
        self.calendars[calendar_id] = entry | {"timeZone": "Europe/Berlin"} | fields
        self.events[calendar_id] = {}

    def add(self, summary, start, end, *, calendar=None, zone="Europe/Berlin", **fields):
        event = {"id": f"event{next(self._revision)}", "summary": summary, "start": moment(start, zone)}
        event |= {"end": moment(end, zone), "status": "confirmed", "organizer": {"email": self.address, "self": True}}
        return self.put(_merged(event, fields) if "organizer" not in fields else event | fields, calendar)

    def put(self, event, calendar=None):
        calendar = calendar or self.address
        revision = next(self._revision)
        self.events[calendar][event["id"]] = event = {**event, "etag": f'"{revision}"'}
        self._changed[calendar, event["id"]] = revision
        return event

    def live(self, calendar=None):
        return [event for event in self.events[calendar or self.address].values() if event["status"] != "cancelled"]

    def refuse(self, message):
        return _error(400, "invalid")

    async def handle(self, request):
        if request.path == "/device/code":
            return self._device_code(await request.post())
        if request.path == "/token":
            return self._token(await request.post())
        assert request.path != "/revoke", "revoking cancels every client of the project"
        if request.headers.get("authorization", "").removeprefix("Bearer ") not in self.access_tokens:
            return _error(401, "authError")
        if request.path == "/calendar/v3/users/me/calendarList":
            return web.json_response({"items": list(self.calendars.values())})
        if (request.method, request.path) == ("POST", "/calendar/v3/freeBusy"):
            return self._free_busy(await request.json())
        found = re.fullmatch(
            r"/calendar/v3/calendars/([^/]+)/events(?:/([^/]+))?(/instances|/move)?", request.rel_url.raw_path
        )
        assert found, "no such method"
        calendar = unquote(found[1]).replace("primary", self.address)
        if calendar not in self.calendars:
            return _error(404, "notFound")
        if request.method == "GET" and not found[2]:
            return self._list(calendar, request.query)
        if found[3] == "/move":
            return self._move(request, calendar, found[2])
        if found[3]:
            instance = self._instance(calendar, found[2], request.query["originalStart"])
            return web.json_response({"items": [instance] if instance["status"] != "cancelled" else []})
        if request.method == "GET":
            event = self._event(calendar, found[2])
            return web.json_response(event) if event else _error(404, "notFound")
        return await self._write(request, calendar, found[2])

    def _free_busy(self, body):
        _check(body, {"$ref": "FreeBusyRequest"})
        start, end = (datetime.fromisoformat(body[name]) for name in ("timeMin", "timeMax"))
        assert start.tzinfo and end.tzinfo and start < end, "a span with offsets"
        asked = [item["id"] for item in body["items"]]
        assert 0 < len(asked) <= 50, "tooManyCalendarsRequested"
        groups = {each: {"calendars": self.groups[each]} for each in asked if each in self.groups}
        calendars = {}
        for address in (member for each in asked for member in self.groups.get(each, [each])):
            calendars[address] = {"busy": []}
            if address not in self.busy:
                calendars[address]["errors"] = [{"domain": "global", "reason": "notFound"}]
            for times in self.busy.get(address, ()):
                since, until = (datetime.fromisoformat(moment(each)["dateTime"]) for each in times)
                if since < end and until > start:
                    cut = (
                        f"{each.astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}" for each in (max(since, start), min(until, end))
                    )
                    calendars[address]["busy"].append(dict(zip(("start", "end"), cut, strict=True)))
        return web.json_response({"calendars": calendars, "groups": groups})

    def _move(self, request, calendar, event_id):
        assert request.method == "POST" and request.query.get("sendUpdates") in ("all", "none")
        destination = request.query["destination"]
        event = self.events[calendar].get(event_id)
        if event is None or event["status"] == "cancelled" or destination not in self.calendars:
            return _error(404, "notFound")
        if any(self.calendars[each]["accessRole"] not in ("owner", "writer") for each in (calendar, destination)):
            return _error(403, "requiredAccessLevel")
        assert event["organizer"].get("self"), "forbiddenForNonOrganizer"
        assert event.get("eventType", "default") == "default", "only default events can be moved"
        assert "recurringEventId" not in event, "an occurrence cannot be moved"
        for each in list(self.events[calendar].values()):
            if event_id in (each["id"], each.get("recurringEventId")):
                self.put(each | {"organizer": {"email": destination, "self": True}}, destination)
                self.put(each | {"status": "cancelled"}, calendar)
        self.writes.append((request.method, dict(request.query), {}))
        return web.json_response(self.events[destination][event_id])

    def _device_code(self, form):
        if form["client_id"] != CLIENT_ID or self.client_type == "desktop":
            return _oauth_error(401, "invalid_client")
        if form["scope"] != SCOPE:
            return _oauth_error(400, "invalid_scope")
        self.device_codes.append(f"dummy-device-code-{len(self.device_codes)}")
        codes = {"device_code": self.device_codes[-1], "user_code": USER_CODE, "expires_in": 1800, "interval": 5}
        return web.json_response(codes | {"verification_url": "https://www.google.com/device"})

    def _token(self, form):
        if (form.get("client_id"), form.get("client_secret")) != (CLIENT_ID, CLIENT_SECRET):
            return _oauth_error(401, "invalid_client")
        granted = self.grant
        if form["grant_type"] == "refresh_token":
            assert "scope" not in form, "an unticked scope would fail the refresh"
            if form["refresh_token"] not in self.refresh_tokens:
                return _oauth_error(400, "invalid_grant")
            granted = {}
        elif form["grant_type"] == "authorization_code":
            digest = base64.urlsafe_b64encode(hashlib.sha256(form["code_verifier"].encode()).digest())
            if (digest.decode().rstrip("="), form["code"], form["redirect_uri"]) != self.challenge:
                return _oauth_error(400, "invalid_grant")
        else:
            assert form["device_code"] == self.device_codes[-1], "a code that was replaced"
            statuses = {"authorization_pending": 428, "slow_down": 403, "access_denied": 403}
            if self.device != "approved":
                return _oauth_error(statuses.get(self.device, 400), self.device)
            self.device = "invalid_grant"
        self.access_tokens.add(token := f"dummy-access-token-{next(self._revision)}")
        self.access_tokens.made_from[token] = form.get("refresh_token") or granted.get("refresh_token")
        return web.json_response({"access_token": token, "expires_in": 3599, "token_type": "Bearer", **granted})

    def _list(self, calendar, query):
        since = int(query.get("syncToken", 0))
        if "syncToken" in query:
            assert not query.keys() & {"timeMin", "timeMax", "orderBy", "q", "iCalUID", "updatedMin"}
            if since < self.oldest_sync_token:
                return _error(410, "fullSyncRequired")
        assert int(query.get("maxResults", 250)) <= 2500
        if self.starts_with_an_empty_page and "pageToken" not in query:
            return web.json_response({"items": [], "nextPageToken": "0"})
        items = []
        for event in self.events[calendar].values():
            if self._changed[calendar, event["id"]] > since:
                if event["status"] != "cancelled":
                    items.append(event)
                elif since or "recurringEventId" in event:
                    items.append(
                        {
                            name: event[name]
                            for name in event.keys() & {"id", "status", "recurringEventId", "originalStartTime"}
                        }
                    )
        start, size = int(query.get("pageToken", 0)), min(self.page_size, int(query.get("maxResults", 250)))
        more = (
            {"nextPageToken": str(start + size)}
            if items[start + size :]
            else {"nextSyncToken": str(next(self._revision))}
        )
        return web.json_response({"items": items[start : start + size], **more})

    def _event(self, calendar, event_id):
        series, _, slot = event_id.partition("_")
        if event_id not in self.events[calendar] and slot and series in self.events[calendar]:
            parsed = datetime.fromisoformat(slot)
            return self._instance(calendar, series, (parsed if "T" in slot else parsed.date()).isoformat())
        return self.events[calendar].get(event_id)

    def _instance(self, calendar, series_id, original):
        series, start = self.events[calendar][series_id], datetime.fromisoformat(original)
        timed = "dateTime" in series["start"]
        slot = f"{start.astimezone(UTC):%Y%m%dT%H%M%SZ}" if timed else f"{start:%Y%m%d}"
        if own := self.events[calendar].get(f"{series_id}_{slot}"):
            return own
        first, last = (datetime.fromisoformat(series[end]["dateTime" if timed else "date"]) for end in ("start", "end"))
        times = [each if timed else each.date() for each in (start, start + (last - first))]
        begins, ends = (moment(each.isoformat(), series["start"].get("timeZone")) for each in times)
        instance = {name: copy.deepcopy(value) for name, value in series.items() if name != "recurrence"}
        names = {"id": f"{series_id}_{slot}", "recurringEventId": series_id, "originalStartTime": begins}
        return instance | names | {"start": begins, "end": ends}

    async def _write(self, request, calendar, event_id):
        assert request.method != "PUT", "a full update drops what it omits"
        assert request.query.get("sendUpdates") in ("all", "none"), "sendUpdates has no stated default"
        if self.calendars[calendar]["accessRole"] not in ("owner", "writer", "writerWithoutPrivateAccess"):
            return _error(403, "requiredAccessLevel")
        body = await request.json() if request.method != "DELETE" else {"status": "cancelled"}
        _check(body, {"$ref": "Event"})
        sent = body
        body = _understood(body, request.query)
        if event_id is None:
            assert re.fullmatch(r"[a-v0-9]{5,1024}", body["id"]), "our own id"
            if body["id"] in self.events[calendar]:
                return _error(409, "duplicate")
            event = {"status": "confirmed", "organizer": {"email": self.address, "self": True}, **body}
        else:
            if (old := self._event(calendar, event_id)) is None:
                return _error(404, "notFound")
            if request.method == "DELETE" and old["status"] == "cancelled":
                return _error(410, "deleted")
            assert "if-match" in request.headers, "a write with no version"
            if request.headers["if-match"] != old["etag"]:
                return _error(412, "conditionNotMet")
            event = self._patched(old, body)
            if "attendees" in body:
                guests = event["attendees"]
                event["attendees"] = [each | {"self": True} if each["email"] == calendar else each for each in guests]
        self._check_event(event)
        if request.query.get("eventLabelVersion") == "1" and not body.get("eventLabelId"):
            event.pop("eventLabelId", None)
        if "createRequest" in event.get("conferenceData", {}) and request.query.get("conferenceDataVersion") == "1":
            event["hangoutLink"] = f"https://meet.google.com/aaa-{next(self._revision):04}-ccc"
            event["conferenceData"] = {"entryPoints": [{"entryPointType": "video", "uri": event["hangoutLink"]}]}
        self.writes.append((request.method, dict(request.query), sent))
        event = self.put(event, calendar)
        return web.Response(status=204) if request.method == "DELETE" else web.json_response(event)

    def _patched(self, old, body):
        if body.get("attendeesOmitted"):
            # `self` is the calendar that holds this copy, so on someone else's the answer goes out as theirs.
            [own] = body["attendees"]
            return old | {"attendees": [own if each.get("self") else each for each in old["attendees"]]}
        assert old["organizer"].get("self") and old.get("eventType") != "fromGmail", "forbiddenForNonOrganizer"
        return _merged(old, body)

    def _check_event(self, event):
        for end in (event["start"], event["end"]):
            assert ("date" in end) != ("dateTime" in end), "one kind of time"
            assert "date" in end or "timeZone" in end or not event.get("recurrence"), "a series needs its zone"
        assert not any(line.startswith(("DTSTART", "DTEND")) for line in event.get("recurrence", ()))
