"""The Gmail API with its quota, held to its discovery file and giving no more than that promises."""

import base64
import email
import json
import re
from datetime import UTC, datetime
from email.utils import getaddresses, parseaddr
from functools import cache
from importlib.resources import files

from aiohttp import web

from tests.fakes.gmail_query import matcher
from tests.fakes.gmail_store import SYSTEM_LABELS, Store
from tests.fakes.google import ME, error_body
from tests.fakes.server import Server

SCOPE = "https://www.googleapis.com/auth/gmail.modify"
_UNITS = {"getProfile": 1, "labels.list": 1, "history.list": 2, "drafts.create": 10, "messages.send": 100}
_UNITS |= {"labels.create": 5, "messages.list": 5, "messages.modify": 5, "messages.get": 20}
_UNITS |= {"settings.sendAs.list": 1, "drafts.get": 20, "drafts.delete": 10, "messages.batchModify": 50}
# A look at the send-as list is no send.
_MEANT = {"send": "/messages/send"}
# Google does not say, so this is the least that it is likely to be.
_LARGEST_JSON = 5 * 2**20


@cache
def _document():
    return json.loads((files("googleapiclient") / "discovery_cache/documents/gmail.v1.json").read_bytes())


def _described(name):
    *resources, verb = name.split(".")
    found = _document()["resources"]["users"]
    for resource in resources:
        found = found["resources"][resource]
    return found["methods"][verb]


def _check(value, schema):
    schema = _document()["schemas"][schema["$ref"]] if "$ref" in schema else schema
    kinds = {"object": dict, "array": list, "string": str, "boolean": bool, "integer": int}
    assert isinstance(value, kinds[schema["type"]]), f"no {schema['type']}"
    for each in value if isinstance(value, list) else ():
        _check(each, schema["items"])
    for name, each in value.items() if isinstance(value, dict) else ():
        assert name in schema["properties"], f"unknown field {name}"
        _check(each, schema["properties"][name])


def _route(request):
    deletes = request.method == "DELETE" or "batchDelete" in request.path
    assert not deletes or "/drafts/" in request.path, "no mail is deleted for good"
    for name in _UNITS:
        method = _described(name)
        path = method["path"].replace("{userId}", "me").replace("{id}", "(?P<id>[^/]+)")
        found = re.fullmatch(f"(/upload)?/{path}" if "mediaUpload" in method else f"/{path}", request.path)
        if found and request.method == method["httpMethod"]:
            for key, value in request.query.items():
                parameter = method["parameters"].get(key) or _document()["parameters"].get(key)
                assert parameter and value in parameter.get("enum", [value]), f"bad parameter {key}"
            return name, method, found.groupdict().get("id")
    raise AssertionError("no such method")


async def _body(request, method):
    """An upload is given as if it had come in `raw`, and `raw` as bytes."""
    content, media = await request.read(), None
    if request.path.startswith("/upload/"):
        assert (request.query.get("uploadType"), request.content_type) == ("multipart", "multipart/related")
        boundary = re.search(r'boundary="?([^";]+)', request.headers["content-type"])[1].encode()
        _, first, second, end = (b"\r\n" + content).split(b"\r\n--" + boundary)
        (kind, content), (media_kind, media) = (part.split(b"\r\n\r\n", 1) for part in (first, second))
        assert b"application/json" in kind and b"message/" in media_kind and end.startswith(b"--")
        assert len(media) <= int(method["mediaUpload"]["maxSize"]), "too large an upload"
    assert len(content) <= _LARGEST_JSON, "too large a body"
    body = json.loads(content)
    _check(body, method["request"])
    message = body.get("message", body)
    if "raw" in message:
        assert media is None and re.fullmatch(r"[\w-]*=*", message["raw"]), "raw is base64url"
        media = base64.urlsafe_b64decode(message["raw"] + "==")
    if media is not None:
        message["raw"] = media
    return body


def lock_out_body(until):
    body = error_body(429, "rateLimitExceeded")
    body["error"]["message"] = f"User-rate limit exceeded.  Retry after {until:%Y-%m-%dT%H:%M:%S}.000Z"
    return body


class _Refusal(Exception):
    """A status and a reason that Google would give to a sound client."""


class FakeGmail(Server, Store):
    def __init__(self, access_tokens, now):
        Server.__init__(self)
        Store.__init__(self)
        self.access_tokens, self._now = access_tokens, now
        self.address = ME
        # Further accounts behind this server, by their refresh token. Each has its own faults and log.
        self.others = {}
        self.delivered = []
        # The id of each draft's message, by the draft's.
        self.drafts = {}
        # None switches the quota off.
        self.quota = 6000
        # (when, units) of each call.
        self.spent = []
        # Ids of mail that `q` does not find yet.
        self.unindexed = set()
        self.page_size = 500
        self.starts_with_an_empty_page = False
        # Fields of the send-as list's entries, by address.
        self.send_as = {}
        self.locked_until = 0
        self.calls_while_locked = 0

    def put(self, raw, folder="inbox", **options):
        """Mail gets into Sent only under an address that Gmail lets the owner send as."""
        handle = super().put(raw, folder, **options)
        mail = self.mails[handle]
        if folder == "sent" and not mail.header("Delivered-To"):
            self.send_as.setdefault(parseaddr(mail.header("From"))[1].lower(), {})
        return handle

    def count(self, match):
        return super().count(_MEANT.get(match, match))

    def fail(self, match, *answer, **options):
        return super().fail(_MEANT.get(match, match), *answer, **options)

    def lock_out(self, seconds):
        self.locked_until = self._now() + seconds

    def drop_next_send(self, *, after):
        self.fail("/messages/send", after=after)

    def refuse(self, message):
        return web.json_response(error_body(400, "invalidArgument"), status=400)

    def add_account(self, address, refresh_token):
        other = self.others[refresh_token] = FakeGmail(self.access_tokens, self._now)
        other.address, other.violations, other.quota = address, self.violations, self.quota
        return other

    async def _serve(self, request):
        if other := self.others.get(self.access_tokens.refresh_token_of(request)):
            return await other._serve(request)
        return await super()._serve(request.clone(client_max_size=64 * 2**20))

    async def handle(self, request):
        try:
            if request.headers.get("authorization", "").removeprefix("Bearer ") not in self.access_tokens:
                raise _Refusal(401, "authError")
            if self._now() < self.locked_until:
                self.calls_while_locked += 1
                return web.json_response(lock_out_body(datetime.fromtimestamp(self.locked_until, UTC)), status=429)
            name, method, ref = _route(request)
            whole = name == "messages.get" and request.query.get("format", "full") in ("full", "raw")
            self._charge(60 if whole else _UNITS[name])
            if ref and name.startswith("drafts."):
                ref = self.drafts.get(ref, "gone")
            if ref and ref not in self.mails:
                raise _Refusal(404, "notFound")
            given = await _body(request, method) if "request" in method else request.query
            answer = getattr(self, "_" + name.replace(".", "_").lower())(given, *([self.mails[ref]] if ref else []))
        except _Refusal as refusal:
            return web.json_response(error_body(*refusal.args), status=refusal.args[0])
        if answer is None:
            return web.Response(status=204)
        return web.json_response({name: value for name, value in answer.items() if value not in (None, [])})

    def _charge(self, units):
        now = self._now()
        if self.quota and units + sum(cost for at, cost in self.spent if now - at < 60) > self.quota:
            raise _Refusal(403, "rateLimitExceeded")
        self.spent.append((now, units))

    def _page(self, items, query):
        size, token = int(query.get("maxResults", 100)), query.get("pageToken", "page0")
        assert 0 < size <= 500, "maxResults"
        if self.starts_with_an_empty_page and "pageToken" not in query:
            return [], token
        if not re.fullmatch(r"page\d+", token):
            raise _Refusal(400, "invalidArgument")
        start = int(token.removeprefix("page"))
        end = start + min(size, self.page_size)
        return items[start:end], f"page{end}" if items[end:] else None

    def _brief(self, mail):
        return {"id": mail.id, "threadId": mail.thread, "labelIds": sorted(mail.labels)}

    def _getprofile(self, _):
        return {"emailAddress": self.address, "historyId": str(self.history_id), "messagesTotal": len(self.mails)}

    def _settings_sendas_list(self, _):
        others = {address: fields for address, fields in self.send_as.items() if address not in ("", self.address)}
        is_default = not any(fields.get("isDefault") for fields in others.values())
        primary = {"sendAsEmail": self.address, "displayName": "", "isPrimary": True, "isDefault": is_default}
        custom = [{"sendAsEmail": each, "verificationStatus": "accepted"} | fields for each, fields in others.items()]
        return {"sendAs": [primary | self.send_as.get(self.address, {}), *custom]}

    def _history_list(self, query):
        assert query["startHistoryId"].isdecimal(), "startHistoryId"
        start = int(query["startHistoryId"])
        if not self.oldest_history_id <= start <= self.history_id:
            raise _Refusal(404, "notFound")
        page, following = self._page([record for record in self.history if record[0] > start], query)
        records = [
            {"id": str(at), "messages": [named], kind: [{"message": named} | ({"labelIds": labels} if labels else {})]}
            for at, kind, named, labels in page
        ]
        return {"history": records, "nextPageToken": following, "historyId": str(self.history_id)}

    def _messages_list(self, query):
        wanted, matches = set(query.getall("labelIds", ())), matcher(query.get("q", ""))
        assert wanted <= self.labels.keys(), "no such label"
        hidden = set() if query.get("includeSpamTrash") == "true" else {"SPAM", "TRASH"}
        mails = [each for each in reversed(self.oldest_first()) if wanted <= each.labels and not each.labels & hidden]
        if "q" in query:
            mails = [mail for mail in mails if mail.id not in self.unindexed and matches(mail)]
        page, following = self._page(mails, query)
        named = [{"id": mail.id, "threadId": mail.thread} for mail in page]
        return {"messages": named, "nextPageToken": following, "resultSizeEstimate": len(named)}

    def _messages_get(self, query, mail):
        answer = self._brief(mail) | {"internalDate": str(int(mail.at * 1000)), "sizeEstimate": len(mail.raw)}
        form = query.get("format")
        assert form in ("minimal", "metadata", "raw"), "the full format is not faked"
        if form == "raw":
            answer["raw"] = base64.urlsafe_b64encode(mail.raw).decode().rstrip("=")
        if form == "metadata":
            wanted = {name.lower() for name in query.getall("metadataHeaders", ())}
            headers = [
                {"name": name, "value": text} for name, text in mail.headers if name.lower() in wanted or not wanted
            ]
            answer["payload"] = {"headers": headers} if headers else {}
        return answer

    def _messages_modify(self, body, mail):
        add, remove = set(body.get("addLabelIds", ())), set(body.get("removeLabelIds", ()))
        assert add | remove and not add & remove, "no change, or a contradiction"
        assert add | remove <= self.labels.keys() - {"SENT", "DRAFT", "CHAT"}, "not a label that can be changed"
        self.relabel(mail.id, add, remove)
        return self._brief(mail)

    def _messages_batchmodify(self, body):
        assert 0 < len(body["ids"]) <= 1000, "ids"
        for ref in filter(self.mails.__contains__, body["ids"]):
            self._messages_modify(body, self.mails[ref])

    def _labels_list(self, _):
        kinds = {label: "system" if label in SYSTEM_LABELS else "user" for label in self.labels}
        return {"labels": [{"id": label, "name": name, "type": kinds[label]} for label, name in self.labels.items()]}

    def _labels_create(self, body):
        assert body["name"].strip() and body["name"].upper() not in (*SYSTEM_LABELS, "DRAFTS"), "invalid label name"
        if body["name"].casefold() in map(str.casefold, self.labels.values()):
            raise _Refusal(409, "aborted")
        self.labels[label := f"Label_{len(self.labels)}"] = body["name"]
        return {"id": label, "name": body["name"]}

    def _written(self, message, label):
        """The API replaces the Message-ID, and joins a thread only on all three conditions."""
        thread = [mail for mail in self.mails.values() if mail.thread == message.get("threadId")]
        if "threadId" in message and not thread:
            raise _Refusal(404, "notFound")
        head, gap, text = message["raw"].partition(b"\r\n\r\n")
        assert gap, "no mail with CRLF line ends"
        head = re.sub(rb"(?im)^Message-ID:.*\n([ \t].*\n)*", b"", head + b"\r\n")
        mail = self.new(b"", self._now(), {label})
        mail.raw = head + f"Message-ID: <{mail.id}@mail.gmail.com>\r\n\r\n".encode() + text
        if any(mail.answers(parent, "In-Reply-To", "References") for parent in thread):
            mail.thread = message["threadId"]
        return mail

    def _drafts_create(self, body):
        mail = self.add(self._written(body["message"], "DRAFT"))
        self.drafts[f"r{mail.id}"] = mail.id
        return self._drafts_get({"format": "minimal"}, mail)

    def _drafts_get(self, query, mail):
        assert query.get("format") == "minimal", "only that format is faked"
        [draft] = [draft for draft, message in self.drafts.items() if message == mail.id]
        return {"id": draft, "message": self._brief(mail)}

    def _drafts_delete(self, _, mail):
        self.erase(mail.id)

    def edit_draft(self, handle, raw):
        """The draft keeps its id, and gets a new message."""
        [draft] = [draft for draft, message in self.drafts.items() if message == handle]
        self.erase(handle)
        self.drafts[draft] = self.add(self.new(raw, self._now(), {"DRAFT"})).id

    def _messages_send(self, body):
        mail = self._written(body, "SENT")
        written = parseaddr(email.message_from_bytes(mail.raw).get("From", ""))[1]
        entry = self.send_as.get(written)
        if entry is None or entry.get("verificationStatus") == "pending":
            # Gmail puts the main address in place of one that it has not accepted, and says nothing.
            mail.raw = mail.raw.replace(written.encode(), self.address.encode(), 1) if written else mail.raw
        head, gap, text = mail.raw.partition(b"\r\n\r\n")
        parsed = email.message_from_string(head.decode(errors="replace"))
        fields = [field for name in ("To", "Cc", "Bcc") for field in parsed.get_all(name, ())]
        recipients = [address for _, address in getaddresses(fields) if address]
        if not 0 < len(recipients) <= 500 or not all("@" in address for address in recipients):
            raise _Refusal(400, "invalidArgument")
        if self.address in recipients:
            mail.labels |= {"INBOX", "UNREAD"}
        self.delivered.append((recipients, re.sub(rb"(?im)^Bcc:.*\n([ \t].*\n)*", b"", head) + gap + text))
        return self._brief(self.add(mail))
