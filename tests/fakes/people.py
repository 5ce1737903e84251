"""Google's People API, as far as saved contacts go. Requests and answers are checked against the discovery file."""

import itertools
import json
from functools import cache
from importlib.resources import files

from aiohttp import web

from tests.fakes.server import Server

SCOPE = "https://www.googleapis.com/auth/contacts.readonly"


@cache
def _discovery():
    return json.loads((files("googleapiclient") / "discovery_cache/documents/people.v1.json").read_bytes())


def _check_members(value, schema):
    schema = _discovery()["schemas"][schema["$ref"]] if "$ref" in schema else schema
    for each in value if isinstance(value, list) else ():
        _check_members(each, schema["items"])
    for name, each in value.items() if isinstance(value, dict) else ():
        _check_members(each, schema["properties"][name])


def _error(code, status, reason=None):
    """Unlike Gmail's and Calendar's, it has no list of `errors`."""
    details = [{"@type": "type.googleapis.com/google.rpc.Help", "links": []}]
    if reason:
        details.append({"@type": "type.googleapis.com/google.rpc.ErrorInfo", "reason": reason})
    error = {"code": code, "message": status, "status": status, "details": details}
    return web.json_response({"error": error}, status=code)


class FakePeople(Server):
    def __init__(self, access_tokens):
        super().__init__()
        self._access_tokens = access_tokens
        self._numbers = itertools.count(1)
        self._first_queries = {}
        self.contacts = {}
        # What people wrote in their own profiles, by resource name. Google mixes it in unless it is told not to.
        self.profiles = {}
        self.enabled = True
        self.page_size = 1000

    def add(self, name, *addresses, **fields):
        """Returns its resource name."""
        resource = f"people/c{next(self._numbers)}"
        person = {"names": [{"displayName": name}], "emailAddresses": [{"value": each} for each in addresses]} | fields
        _check_members(person, {"$ref": "Person"})
        self.contacts[resource] = {field: value for field, value in person.items() if value}
        return resource

    def refuse(self, reason):
        return _error(400, "INVALID_ARGUMENT")

    async def handle(self, request):
        assert (request.method, request.path) == ("GET", "/v1/people/me/connections"), "only saved contacts are read"
        if request.headers.get("authorization", "").removeprefix("Bearer ") not in self._access_tokens:
            return _error(401, "UNAUTHENTICATED")
        if not self.enabled:
            return _error(403, "PERMISSION_DENIED", "SERVICE_DISABLED")
        query = dict(request.query)
        fields = self._checked_fields(query)
        start = 0
        if token := query.pop("pageToken", None):
            assert token in self._first_queries, "unknown pageToken"
            start, first_query = self._first_queries[token]
            assert query == first_query, "with a pageToken, every other parameter must equal the first call's"
        end = start + min(int(query.get("pageSize", 100)), self.page_size)
        with_profiles = query.get("sources") != "READ_SOURCE_TYPE_CONTACT"
        page = [self._person(resource, fields, with_profiles) for resource in list(self.contacts)[start:end]]
        body = {"connections": page, "totalItems": len(self.contacts)} if page else {}
        if end < len(self.contacts):
            body["nextPageToken"] = f"page{next(self._numbers)}"
            self._first_queries[body["nextPageToken"]] = end, query
        return web.json_response(body)

    def _checked_fields(self, query):
        known = _discovery()["resources"]["people"]["resources"]["connections"]["methods"]["list"]["parameters"]
        assert query.keys() <= known.keys() | _discovery()["parameters"].keys(), "unknown parameter"
        assert 1 <= int(query.get("pageSize", 100)) <= 1000, "pageSize is 1 to 1,000"
        assert query.get("sources") in (None, *known["sources"]["enum"]), "unknown source"
        fields = set(query.get("personFields", "").split(","))
        assert fields <= _discovery()["schemas"]["Person"]["properties"].keys(), "personFields is missing or wrong"
        return fields

    def _person(self, resource, fields, with_profiles):
        person = self.contacts[resource] | (self.profiles.get(resource, {}) if with_profiles else {})
        return {"resourceName": resource} | {field: value for field, value in person.items() if field in fields}
