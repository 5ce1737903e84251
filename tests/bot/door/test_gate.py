"""Requests that the door turns away, and when it is not there at all."""

import socket

import pytest

from bot.door import gate, server
from bot.settings import load_settings
from tests.bot.door.visitor import JANUARY
from tests.fakes.anthropic import say
from tools.core.errors import StartError


async def test_foreign_host_or_origin_is_refused_even_with_a_token(shut):
    await shut.world.start(DOOR_URL="https://door.example")
    visitor = await shut.visitor()
    for headers, status in [
        ({"Host": "evil.example"}, 403),
        ({"Host": "127.0.0.1.evil.example"}, 403),
        ({"Host": "[::1"}, 403),
        ({"Origin": "https://evil.example"}, 403),
        ({"Origin": "http://127.0.0.1:1"}, 403),
        ({"Origin": "null"}, 403),
        ({"Host": "LOCALHOST:9"}, 200),
        ({"Host": "door.example"}, 200),
    ]:
        assert (await visitor.ask("GET", "/tools", headers)).status_code == status, headers


async def test_rate_is_capped_for_each_token(door, monkeypatch):
    monkeypatch.setattr(gate, "MOST_A_MINUTE", 3)
    visitor, other = await door.visitor(), await door.visitor()
    assert [(await visitor.get("/documents")).status_code for _ in range(4)] == [200, 200, 200, 429]
    await door.world.jump(seconds=20)
    refused = await visitor.get("/documents")
    assert (refused.headers["Retry-After"], refused.json()["retryAfter"]) == ("40", 40)
    assert (await visitor.get("/tools")).json()["retry_after"] == 40 and (await other.get("/tools")).is_success
    await door.world.jump(seconds=40)
    assert (await visitor.get("/documents")).is_success


async def test_bad_input_names_its_cause(door):
    visitor, key = await door.visitor(), {"Idempotency-Key": "k"}

    async def chunks():
        yield b" " * (server.LARGEST_REQUEST + 1)

    for method, path, request, status, said in [
        ("POST", "/documents", {"content": b" " * (server.LARGEST_REQUEST + 1)}, 413, "1 MB"),
        ("POST", "/tools/note_search", {"content": chunks()}, 413, "1 MB"),
        ("POST", "/documents", {"content": b"path=/a"}, 400, "not JSON"),
        ("POST", "/documents", {"content": b"[" * 100_000}, 400, "not JSON"),
        ("POST", "/tools/note_read", {"content": rb'{"id": "\ud800"}'}, 400, "not JSON"),
        ("POST", "/tools/note_read", {"json": ["n_0"]}, 400, "body"),
        ("POST", "/tools/note_search", {"json": {"cursor": 5}}, 400, "cursor"),
        ("POST", "/documents", {"json": {"path": "/a", "text": "", "restore": 1}}, 400, "restore"),
        ("POST", "/documents", {"json": {"path": "/work/%2e%2e/a", "text": ""}}, 400, "“..”"),
        ("GET", "/documents?limit=0", {}, 400, "limit"),
        ("GET", "/documents?limit=1&limit=2", {}, 400, "once"),
        ("GET", "/documents/n_0?id=n_1", {}, 400, "no such parameter"),
        ("GET", "/documents/%ff%00", {}, 404, "no such note"),
        ("GET", "/document-changes?cursor=", {}, 400, "cursor"),
        ("GET", "/occurrences?from=2027-01-01", {}, 400, "to"),
        ("GET", "/occurrences", {"params": JANUARY | {"timeZone": "CEST"}}, 400, "IANA"),
        ("GET", "/occurrences", {"params": JANUARY | {"to": "2030-01-01"}}, 400, "400 days"),
        ("PUT", "/documents", {}, 405, "method"),
    ]:
        response = await visitor.ask(method, path, key, **request)
        assert response.status_code == status and said in response.json()["message"], (path, response.text)
    assert (await visitor.get("/documents", prefix="", limit="", after="")).is_success and door.world.chat == []


async def test_offset_typed_into_an_address_keeps_its_plus(door):
    visitor = await door.visitor()
    assert (
        await visitor.ask("GET", "/occurrences?from=2027-01-01T00:00:00+01:00&to=2027-01-02T00:00+01:00")
    ).is_success


@pytest.mark.parametrize(
    ("name", "value"),
    [("DOOR_PORT", "0"), ("DOOR_PORT", "on"), ("DOOR_HOST", "*"), ("DOOR_URL", "http://door.example")],
)
def test_a_wrong_setting_is_named_and_opens_nothing(name, value):
    with pytest.raises(StartError, match=name):
        load_settings(_env_file=None, **{name.lower(): value})


async def test_a_taken_port_leaves_the_door_shut_and_the_bot_running(shut):
    with socket.create_server(("127.0.0.1", shut.port)):
        await shut.world.start()
        assert "Door: shut" in (await shut.world.send("/status")).text


async def test_the_door_adds_nothing_to_what_the_model_is_sent(shut):
    world = shut.world
    for settings in ({}, {"DOOR_PORT": None}):
        await world.restart(**settings)
        world.model.will(say("Hi."))
        await world.send("/new")
        await world.send("hi")
    opened, closed = world.model.requests
    assert (opened["system"], opened["tools"]) == (closed["system"], closed["tools"])


async def test_etag_weakened_by_a_proxy_fits_and_a_wildcard_is_refused(door):
    visitor, note = await door.visitor(), await door.as_owner("note_write", path="/a.md", text="a")
    for etag, status in (('W/"1"', 202), ('W/"2"', 412), ("*", 400)):
        assert (await visitor.write("DELETE", f"/documents/{note['id']}", etag=etag)).status_code == status
