"""Every route and tool, against every scope, binding and kind of bad token."""

import pytest
from jsonschema import Draft202012Validator

from bot.door.route import BASE
from bot.door.server import ROUTES
from tests.bot.door.remote import CHATGPT, DOCUMENT, NEW, OLD
from tests.bot.door.visitor import JANUARY, Visitor, outcome
from tests.fakes.google import ME
from tests.letters import letter
from tools.core.caller import DOOR_SCOPES

TIMES = ("2027-01-12T10:00", "2027-01-12T11:00")
INVITED = {"organizer": {"email": "ann@example.org"}, "attendees": [{"email": ME, "self": True}]}
CLOSED = {
    "file_search",
    "open_items",
    "promise",
    "say",
    "history_search",
    "remember",
    "routine_create",
    "timezone_set",
    "setting_set",
    "mail_rule",
    "mail_show",
    "people_find",
}


@pytest.fixture
async def filled(shut, remote):
    world = shut.world
    world.arrives(letter("Offers", list_unsubscribe="<mailto:leave@example.org>"), hours=1)
    for calendar, word in ((ME, "Open"), ("Private", "Canary")):
        world.google.add(f"{word} lunch", *TIMES, calendar=calendar, location="Harbour")
        world.google.add(f"{word} party", "2027-01-13T10:00", "2027-01-13T11:00", calendar=calendar, **INVITED)
    await world.start()
    shut.events = {each["title"].replace("<outside>", "").split("<")[0]: each for each in await world.events()}
    shut.note = await shut.as_owner("note_write", path="/work/a.md", text="plan")
    shut.other_note = await shut.as_owner("note_write", path="/workshop/Canary.md", text="Canary plan")
    shut.task = await shut.as_owner("reminder_create", text="milk")
    shut.mail = await world.mail_id("Offers")
    return shut


def at(item):
    return {"id": item["id"], "version": item["version"]}


def by_id(note, event, invitation):
    """The calls that name a note or an event: method, path, scope, query or body."""
    return [
        ("GET", f"/documents/{note['id']}", "documents:read", {}),
        ("PATCH", f"/documents/{note['id']}", "documents:write", {"text": "new"}),
        ("DELETE", f"/documents/{note['id']}", "documents:write", None),
        ("POST", "/tools/note_read", "documents:read", {"id": note["id"]}),
        ("POST", "/tools/note_write", "documents:write", {**at(note), "append": "more"}),
        ("POST", "/tools/note_delete", "documents:write", at(note)),
        ("POST", "/tools/calendar_get", "calendar:read", {"id": event["id"]}),
        ("POST", "/tools/calendar_update", "calendar:write", {**at(event), "title": "New"}),
        ("POST", "/tools/calendar_delete", "calendar:write", at(event)),
        ("POST", "/tools/calendar_rsvp", "calendar:write", {"id": invitation["id"], "response": "accepted"}),
    ]


async def everything(door, visitor):
    notes, events = [
        await visitor.get(*asked[:1], **asked[1]) for asked in (("/documents", {}), ("/occurrences", JANUARY))
    ]
    return [
        *by_id(door.note, door.events["Open lunch"], door.events["Open party"]),
        ("GET", "/documents", "documents:read", {}),
        ("POST", "/documents", "documents:write", {"path": "/work/b.md", "text": "b"}),
        ("GET", "/document-changes", "documents:read", {"cursor": notes.json().get("changeAnchor")}),
        ("GET", "/occurrences", "calendar:read", JANUARY),
        ("GET", "/calendar-changes", "calendar:read", {"cursor": events.json().get("changeAnchor")}),
        ("GET", "/tools", None, {}),
        ("GET", "/openapi.json", None, {}),
        ("POST", "/tools/pending", None, {}),
        ("POST", "/tools/notify", "notify:write", {"text": "Done."}),
        ("POST", "/tools/note_search", "documents:read", {"query": "plan"}),
        ("POST", "/tools/calendar_list", "calendar:read", JANUARY),
        ("POST", "/tools/calendar_free_slots", "calendar:read", JANUARY | {"minutes": 30}),
        ("POST", "/tools/calendar_create", "calendar:write", {"title": "Tea", "start": TIMES[0], "end": TIMES[1]}),
        ("POST", "/tools/reminder_list", "reminders:read", {}),
        ("POST", "/tools/reminder_create", "reminders:write", {"text": "tea", "in_minutes": 5}),
        ("POST", "/tools/reminder_update", "reminders:write", {"id": door.task["id"], "status": "done"}),
        ("POST", "/tools/mail_search", "mail:read", {}),
        ("POST", "/tools/mail_read", "mail:read", {"id": door.mail}),
        ("POST", "/tools/mail_compose", "mail:write", {"to": ["bob@example.org"], "body": "Hi"}),
        ("POST", "/tools/mail_organize", "mail:write", {"ids": [door.mail], "action": "archive"}),
        ("POST", "/tools/mail_unsubscribe", "mail:write", {"id": door.mail}),
    ]


async def make(visitor, method, path, given):
    return await (visitor.get(path, **given) if method == "GET" else visitor.write(method, path, given, etag='"1"'))


async def test_the_matrix_names_every_route_and_tool(filled):
    visitor = await filled.visitor()
    named = {
        (method, path.replace(filled.note["id"], "{id}")) for method, path, *_ in await everything(filled, visitor)
    }
    assert {(each.method, each.path) for each in ROUTES} - named == {
        ("POST", "/tools/{name}"),
        ("GET", "/operations/{id}"),
    }
    tools = {path.removeprefix("/tools/") for _, path in named if path.startswith("/tools/")}
    assert tools | CLOSED == {tool.name for tool in filled.world.app.dispatcher._toolbox}
    for name in CLOSED:
        assert outcome(await make(visitor, "POST", f"/tools/{name}", {})) == outcome(
            await make(visitor, "POST", "/tools/shell", {})
        )


async def test_each_scope_opens_its_own_calls_and_no_write_happens_without_a_tap(filled):
    world = filled.world
    tables = "note_versions", "reminders", "calendar_events", "facts"
    before = [world.sql(f"SELECT * FROM {table}") for table in tables]
    for held in DOOR_SCOPES:
        visitor = await filled.visitor(held)
        calls = await everything(filled, visitor)
        for method, path, scope, given in calls:
            is_card = scope and scope.endswith("write") and scope != "notify:write"
            expected = 403 if scope not in (held, None) else 202 if is_card else 200
            response = await make(visitor, method, path, given)
            assert response.status_code == expected, (held, method, path, response.text)
        listed = {f"/tools/{each['name']}": each["read_only"] for each in (await visitor.read("/tools"))["items"]}
        allowed = [path for _, path, scope, _ in calls if scope in (held, None) and path.startswith("/tools/")]
        without_cards = {"/tools/pending": True} if held == "notify:write" else {}
        assert listed == dict.fromkeys(allowed, held.endswith("read")) | without_cards
    assert [world.sql(f"SELECT * FROM {table}") for table in tables] == before
    assert world.google.writes == [] and world.sql("SELECT DISTINCT state FROM proposals") == [("pending",)]


async def test_expired_revoked_and_malformed_tokens_get_one_answer_everywhere(filled):
    expired, revoked, good = await filled.visitor(days=1), await filled.visitor(name="old"), await filled.visitor()
    await filled.revoke("old")
    await filled.world.jump(days=1)
    calls = [*await everything(filled, good), ("GET", "/operations/p_0", None, {}), ("GET", "/nowhere", None, {})]
    [(digest,), *_] = filled.world.sql("SELECT digest FROM door_tokens ORDER BY id DESC")
    wrong = [expired.secret, revoked.secret, good.secret[:-1], good.secret.upper(), digest, "' OR 1=1 --"]
    headers = [*(f"Bearer {each}" for each in wrong), "Bearer", good.secret, f"Basic {good.secret}", b"Bearer \xff"]
    answers, shown = set(), len(filled.world.chat)
    for method, path, _, _ in calls:
        for header in [{}, *({"Authorization": each} for each in headers)]:
            response = await filled.client.request(method, path, headers=header)
            answers.add((response.status_code, response.headers["WWW-Authenticate"], response.json()["message"]))
    assert [answer[:2] for answer in answers] == [(401, "Bearer")] and len(filled.world.chat) == shown
    assert (await Visitor(filled.world, filled.client, good.secret).get("/nowhere")).status_code == 404


async def test_what_lies_outside_a_binding_is_as_absent(filled):
    visitor = await filled.visitor(calendars=[ME], prefix="/work/", details=True)
    no_note, no_event = {"id": "n_0", "version": "1"}, {"id": "e_0123456789ab", "version": "1"}
    forbidden = by_id(filled.other_note, filled.events["Canary lunch"], filled.events["Canary party"])
    for (method, path, _, given), (_, nowhere, _, nothing) in zip(
        forbidden, by_id(no_note, no_event, no_event), strict=True
    ):
        answer = outcome(await make(visitor, method, path, given))
        assert answer == outcome(await make(visitor, method, nowhere, nothing)) and answer[0] == 404, path
    tea = {"title": "Tea", "start": TIMES[0], "end": TIMES[1]}
    for method, path, outside, absent in [
        ("POST", "/tools/calendar_create", tea | {"calendar": "Private"}, tea | {"calendar": "Nowhere"}),
        ("POST", "/documents", {"path": "/workshop/Canary.md", "text": ""}, {"path": "/else/a.md", "text": ""}),
        ("PATCH", f"/documents/{filled.note['id']}", {"path": "/workshop/Canary.md"}, {"path": "/else/a.md"}),
    ]:
        answer = outcome(await make(visitor, method, path, outside))
        assert answer == outcome(await make(visitor, method, path, absent)) and answer[0] == 404, path
    assert (await visitor.read("/documents", prefix="/workshop"))["items"] == []
    shown = len(filled.world.chat)
    for method, path, _, given in await everything(filled, visitor):
        response = await make(visitor, method, path, given)
        assert response.is_success and "Canary" not in response.text and "Private" not in response.text, path
    assert not any("Canary" in card.text for card in filled.world.chat[shown:])


async def test_calendar_binding_covers_clashes_free_slots_the_destination_and_faults(filled):
    world = filled.world
    world.google.add("Canary call", "2027-01-14T09:00", "2027-01-14T17:00", calendar="Private")
    local = await filled.visitor(calendars=["Local"])
    free = await local.tool("calendar_free_slots", **{"from": "2027-01-14", "to": "2027-01-15"}, minutes=30)
    assert len(free["items"]) == 1 and "Only the calendars of this token" in free["note"]
    await local.tool("calendar_create", title="Tea", start="2027-01-14T10:00", end="2027-01-14T11:00")
    assert "Canary" not in world.last.text and "Only this token's calendars were checked" in world.last.text
    await world.tap(world.last, "Add")
    world.google.fail("/calendar/v3", 500, times=float("inf"))
    listed = await local.tool("calendar_list", **JANUARY)
    assert [each["calendar"] for each in listed["items"]] == ["Local"] and not {"status", "note"} & listed.keys()
    assert world.google.writes == []


async def test_a_calendar_added_later_is_outside_the_binding(filled):
    visitor = await filled.visitor()
    filled.world.google.add_calendar("Later")
    filled.world.google.add("New", *TIMES, calendar="Later")
    assert len(await filled.world.events()) == 5 and len((await visitor.read("/occurrences", **JANUARY))["items"]) == 4


async def test_event_details_are_a_grant_of_their_own(filled):
    event = filled.events["Open lunch"]
    plain, trusted = await filled.visitor(), await filled.visitor(details=True)
    assert (await plain.tool("calendar_get", id=event["id"], fields=["location"]))["code"] == "denied"
    assert (await plain.tool("calendar_update", **at(event), remove_guests=["a@example.org"]))["code"] == "denied"
    assert (await plain.tool("calendar_list", **JANUARY, query="harbour"))["items"] == []
    assert (
        "Harbour" in (await trusted.tool("calendar_get", id=event["id"], fields=["location"]))["items"][0]["location"]
    )
    assert len((await trusted.tool("calendar_list", **JANUARY, query="harbour"))["items"]) == 2


async def test_the_owners_access_level_holds_at_the_door(filled):
    visitor = await filled.visitor()
    anchor = (await visitor.read("/occurrences", **JANUARY))["changeAnchor"]
    await filled.world.send("/calendar_access busy")
    for path, query in (("/occurrences", JANUARY), ("/calendar-changes", {"cursor": anchor})):
        assert [each["title"] for each in (await visitor.read(path, **query))["items"]] == ["Busy"] * 4


async def test_routines_are_absent(filled):
    await filled.world.approve("routine_create", prompt="Canary", cron="0 9 * * *")
    listed = await (await filled.visitor()).tool("reminder_list")
    assert [each["id"] for each in listed["items"]] == [filled.task["id"]]
    [(routine,)] = filled.world.sql("SELECT id FROM reminders WHERE routine")
    stopping = await (await filled.visitor()).tool("reminder_update", id=routine, status="cancelled")
    assert stopping["code"] == "not_found"


async def test_every_answer_fits_the_openapi_document_and_the_tools_keep_their_own_json(filled):
    visitor, stranger = await filled.visitor(), Visitor(filled.world, filled.client, "wrong")
    document = await visitor.read("/openapi.json")
    for method, path, _, given in await everything(filled, visitor):
        if path == "/openapi.json":
            continue
        responses = document["paths"][BASE + path.replace(filled.note["id"], "{id}")][method.lower()]["responses"]
        for response in [await make(who, method, path, given) for who in (visitor, stranger)]:
            schema = responses[str(response.status_code)]["content"]["application/json"]["schema"]
            Draft202012Validator(schema | {"components": document["components"]}).validate(response.json())
            assert ("request_id" if path.startswith("/tools") else "requestId") in response.json()


CARDLESS = ("pending", "notify")
KINDS = ("door token", "registered", "document", "loopback", "refreshed")


async def credential(remote, kind, *scopes):
    """What a client of that kind holds for /mcp. The owner's window offers all, and the client asks for `scopes`."""
    if kind == "door token":
        return (await remote.door.visitor(*scopes)).secret
    ways = {"document": {"redirect": CHATGPT, "client": DOCUMENT}, "loopback": {"redirect": "http://localhost:7/done"}}
    held = await remote.connect(scope=" ".join(scopes), **ways.get(kind, {}))
    if kind == "refreshed":
        held = await remote.refresh(held, scope=" ".join(DOOR_SCOPES))
    return held["access_token"]


def tools_among(calls):
    return [(path.removeprefix("/tools/"), scope, given) for _, path, scope, given in calls if "/tools/" in path]


@pytest.mark.parametrize("kind", KINDS)
async def test_at_mcp_each_scope_of_each_kind_of_grant_opens_its_own_tools_and_writes_nothing(filled, remote, kind):
    world = filled.world
    tables = "note_versions", "reminders", "calendar_events", "facts"
    before = [world.sql(f"SELECT * FROM {table}") for table in tables]
    tools = tools_among(await everything(filled, await filled.visitor()))
    for number, held in enumerate(DOOR_SCOPES):
        # Each scope meets both revisions, by one kind or another.
        revision = (OLD, NEW)[(number + KINDS.index(kind)) % 2]
        secret, twin = await credential(remote, kind, held), await filled.visitor(held)
        expected = {each["name"]: each["read_only"] for each in (await twin.read("/tools"))["items"]}
        for name, scope, given in tools:
            status, body = await remote.tool(secret, name, given, revision)
            if scope in (held, None):
                assert status == 200 and body["ok"], (held, name)
                assert (body.get("status") == "awaiting_owner") == (held.endswith("write") and name not in CARDLESS)
            else:
                assert (status, body["code"]) == (200 if kind == "door token" else 403, "denied"), (held, name)
        listed = (await remote.rpc(secret, revision=revision)).json()["result"]["tools"]
        assert {each["name"]: each["annotations"]["readOnlyHint"] for each in listed} == expected
    assert len(world.saying("Your agent")) == 1
    assert [world.sql(f"SELECT * FROM {table}") for table in tables] == before
    assert world.google.writes == [] and world.sql("SELECT DISTINCT state FROM proposals") == [("pending",)]


async def test_at_mcp_closed_tools_and_later_calendars_are_absent_and_dead_grants_get_one_answer(filled, remote):
    world = filled.world
    secrets = [await credential(remote, kind) for kind in KINDS]
    world.google.add_calendar("Later")
    world.google.add("New", *TIMES, calendar="Later")
    assert len(await world.events()) == 5
    for kind, secret in zip(KINDS, secrets, strict=True):
        absent = await remote.tool(secret, "shell", {})
        assert absent[1]["code"] == "not_found"
        for name in CLOSED:
            assert await remote.tool(secret, name, {}) == absent
        assert len((await remote.tool(secret, "calendar_list", JANUARY))[1]["items"]) == 4
        details = {"id": filled.events["Open lunch"]["id"], "fields": ["location"]}
        assert (await remote.tool(secret, "calendar_get", details))[1]["code"] == "denied"
        at_the_other_port = await Visitor(world, filled.client, secret).get("/tools")
        assert at_the_other_port.status_code == (200 if kind == "door token" else 401)
    for (name,) in world.sql("SELECT name FROM door_tokens"):
        await filled.revoke(name)
    expired = [await credential(remote, kind) for kind in KINDS]
    await world.jump(days=90)
    answers = set()
    for secret in (*secrets, *expired, "wrong"):
        for revision in (OLD, NEW):
            response = await remote.rpc(secret, revision=revision)
            answers.add((response.status_code, response.headers["WWW-Authenticate"], response.text))
    assert [status for status, *_ in answers] == [401]
