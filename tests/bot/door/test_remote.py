"""/mcp over Streamable HTTP: its settings, its gate, and the official client."""

import logging
import socket
import subprocess
import sys
from urllib.parse import parse_qsl, urlsplit

import httpx2
import pytest
from mcp import Client
from mcp.client.auth import OAuthClientProvider
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.auth import AuthorizationCodeResult, OAuthClientMetadata

from bot.door import gate
from bot.settings import load_settings
from tests.bot.door.remote import CHATGPT, CLAUDE, DOCUMENT, HOST, ISSUER, NEW, OLD, RESOURCE, answer_in
from tools.core.errors import StartError

MODES = [("legacy", OLD), ("auto", NEW)]


class Proxy(httpx2.AsyncHTTPTransport):
    """Whatever address is asked for, it connects to our own port, and keeps the Host."""

    def __init__(self, port):
        super().__init__(verify=False)
        self.port = port

    async def handle_async_request(self, request):
        assert request.url.host == HOST
        url = request.url.copy_with(scheme="http", host="127.0.0.1", port=self.port)
        inner = httpx2.Request(request.method, url, headers=request.headers, content=await request.aread())
        return await super().handle_async_request(inner)


class Storage:
    tokens = client = None

    async def get_tokens(self):
        return self.tokens

    async def set_tokens(self, tokens):
        self.tokens = tokens

    async def get_client_info(self):
        return self.client

    async def set_client_info(self, client):
        self.client = client


async def add_a_task(remote, mode, revision, **options):
    http = httpx2.AsyncClient(transport=Proxy(remote.port), trust_env=False, **options)
    async with http, Client(streamable_http_client(RESOURCE, http_client=http), mode=mode) as client:
        assert client.protocol_version == revision
        assert "reminder_create" in [tool.name for tool in (await client.list_tools()).tools]
        proposed = (await client.call_tool("reminder_create", {"text": "milk"})).structured_content
        await remote.world.settle()
        card = remote.world.last
        asked = card.text
        await remote.world.tap(card, next(iter(card.buttons)))
        shown = await client.call_tool("pending", {"action": "show", "id": proposed["proposal_id"]})
        assert shown.structured_content["items"][0]["status"] == "done"
    return asked


@pytest.mark.parametrize(("mode", "revision"), MODES)
async def test_official_client_works_with_a_door_token(published, mode, revision):
    visitor = await published.door.visitor(name="laptop")
    assert "laptop" in await add_a_task(
        published, mode, revision, headers={"Authorization": f"Bearer {visitor.secret}"}
    )


@pytest.mark.filterwarnings("ignore:.*OAuthClientProvider")
@pytest.mark.parametrize(("redirect", "document"), [(CLAUDE, None), (CHATGPT, DOCUMENT)])
@pytest.mark.parametrize(("mode", "revision"), MODES)
async def test_official_client_goes_through_the_whole_flow(published, caplog, mode, revision, redirect, document):
    world, storage, query = published.world, Storage(), {}
    for name in ("bot", "tools", "aiohttp", "mcp.server"):
        caplog.set_level(logging.DEBUG, name)

    async def open_browser(url):
        query.update(parse_qsl(urlsplit(url).query))
        await published.browse(query)
        await world.tap(world.last, "Allow")

    async def come_back():
        answer = answer_in(await published.browse(query))
        secrets.append(answer["code"])
        return AuthorizationCodeResult(**answer)

    secrets = []
    await world.send("/connect_agent")
    metadata = OAuthClientMetadata(redirect_uris=[redirect])
    auth = OAuthClientProvider(RESOURCE, metadata, storage, open_browser, come_back, document)
    assert urlsplit(redirect).hostname.split(".")[0] in await add_a_task(published, mode, revision, auth=auth)
    assert [visit.url for visit in published.site.requests] == ([document] if document else [])
    first = storage.tokens
    await world.jump(hours=1)
    auth.context.token_expiry_time = 1
    await add_a_task(published, mode, revision, auth=auth)
    assert storage.tokens.refresh_token != first.refresh_token and len(secrets) == 1
    secrets += [first.access_token, first.refresh_token, storage.tokens.access_token, storage.tokens.refresh_token]
    logged = "".join(caplog.handler.format(each) for each in caplog.records if not each.name.startswith("httpx"))
    for secret in secrets:
        assert secret not in logged and secret.encode() not in world.stored() and not world.saying(secret)


@pytest.mark.parametrize("oauth", [True, False])
async def test_no_token_means_no_answer(remote, oauth):
    if not oauth:
        remote.world.without("MCP_PUBLIC_URL")
        del remote.client.headers["Host"]
    await remote.world.start()
    secret, shown = (await remote.door.visitor()).secret, len(remote.world.chat)
    task = {"name": "reminder_create", "arguments": {"text": "milk"}}
    asked = [("initialize", {}), ("server/discover", {}), ("ping", {}), ("tools/list", {}), ("tools/call", task)]
    responses = [
        await remote.rpc(None, method, revision, **given) for method, given in asked for revision in (OLD, NEW)
    ]
    for method in ("GET", "POST", "DELETE", "OPTIONS"):
        responses += [await remote.client.request(method, path) for path in ("/mcp/", f"/mcp?access_token={secret}")]
    [(status, header, _)] = {(each.status_code, each.headers["WWW-Authenticate"], each.text) for each in responses}
    assert status == 401 and len(remote.world.chat) == shown
    assert (f'resource_metadata="{ISSUER}/.well-known/oauth-protected-resource/mcp"' in header) == oauth
    for header in ("Bearer", secret, f"Basic {secret}", b"Bearer \xff"):
        assert (await remote.rpc(None, headers={"Authorization": header})).status_code == 401
    assert await remote.works(secret)
    if not oauth:
        for path in ("/.well-known/oauth-authorization-server", "/authorize", "/token", "/register"):
            assert (await remote.client.get(path)).status_code == 404
        assert "I don't know that command" in (await remote.world.send("/connect_agent")).text


async def test_foreign_host_or_origin_is_refused_at_mcp(published):
    secret = (await published.door.visitor()).secret
    for headers in ({"Host": "other.example"}, {"Origin": "https://other.example"}, {"Origin": "null"}):
        assert (await published.rpc(secret, headers=headers)).status_code == 403
        assert (await published.client.get("/.well-known/oauth-protected-resource", headers=headers)).status_code == 403
    for headers in ({"Host": HOST}, {"Host": f"127.0.0.1:{published.port}"}, {"Origin": ISSUER}):
        assert (await published.rpc(secret, headers=headers)).status_code == 200


async def test_bad_messages_are_refused_and_a_repeated_call_makes_one_card(published):
    secret, world = (await published.door.visitor()).secret, published.world
    headers = {"Authorization": f"Bearer {secret}", "Content-Type": "application/json", "Accept": "*/*"}
    for body in (b"", b"[]", b"7", b"\xff", b'{"a": "\\ud800"}', b"[" * 5000, b'{"jsonrpc": "2.0"}'):
        assert (await published.client.post("/mcp", content=body, headers=headers)).status_code == 400
    assert (await published.client.post("/mcp", content=b" " * 2**21, headers=headers)).status_code == 413
    assert (await published.client.get("/mcp", headers=headers)).status_code == 405
    for wrong in ({"Mcp-Method": "tools/list"}, {"Mcp-Name": "notify"}):
        mismatch = await published.rpc(secret, "tools/call", headers=wrong, name="pending")
        assert (mismatch.status_code, mismatch.json()["error"]["code"]) == (400, -32020)
    assert "error" in (await published.rpc(secret, "subscriptions/listen", notifications={})).json()
    listed = (await published.rpc(secret)).json()["result"]
    assert (listed["resultType"], listed["cacheScope"], listed["ttlMs"]) == ("complete", "private", 0)
    assert NEW in (await published.rpc(secret, "server/discover")).json()["result"]["supportedVersions"]
    first, again = [await published.tool(secret, "reminder_create", {"text": "milk"}) for _ in range(2)]
    assert first == again and len(world.saying("milk")) == 1


async def test_a_token_has_one_rate_for_both_ports(published, monkeypatch):
    monkeypatch.setattr(gate, "MOST_A_MINUTE", 2)
    visitor = await published.door.visitor()
    await visitor.read("/tools")
    assert await published.works(visitor.secret)
    refused = await published.rpc(visitor.secret)
    assert (refused.status_code, refused.headers["Retry-After"]) == (429, "60")


@pytest.mark.parametrize(
    ("given", "why"),
    [
        ({"mcp_public_url": RESOURCE}, "MCP_PORT is missing"),
        ({"mcp_port": 7, "door_port": 7}, "another port than DOOR_PORT"),
        ({"mcp_port": 7, "mcp_public_url": f"http://{HOST}"}, "MCP_PUBLIC_URL must be an https"),
        *(
            ({"mcp_port": 7, "mcp_public_url": url}, "MCP_PUBLIC_URL must be a host of its own")
            for url in (f"{ISSUER}/secretary/mcp", f"{RESOURCE}?a=b", f"https://me@{HOST}")
        ),
    ],
)
def test_incomplete_settings_stop_the_start_and_say_why(given, why):
    with pytest.raises(StartError, match=why):
        load_settings(_env_file=None, **given)


@pytest.mark.parametrize("typed", [ISSUER, f"{ISSUER}/", f" {RESOURCE}/ ", "HTTPS://Secretary.Example.org:443/mcp"])
def test_public_address_is_taken_as_people_type_it(typed):
    assert load_settings(_env_file=None, mcp_port=7, mcp_public_url=typed).mcp_public_url == RESOURCE


async def test_without_the_extra_or_the_port_nothing_is_served_and_status_says_why(remote, monkeypatch):
    world = remote.world
    with socket.create_server(("127.0.0.1", remote.port)):
        await world.start()
    status = (await world.send("/status")).text
    assert "⚠️ MCP: shut, so check DOOR_HOST and MCP_PORT" in status and "all well" not in status
    assert "Nothing can connect" in (await world.send("/connect_agent")).text
    monkeypatch.setattr("bot.door.api.find_spec", lambda name: None)
    await world.restart()
    for command in ("/status", "/open", "/connect_agent"):
        answer = (await world.send(command)).text
        assert "with its mcp extra" in answer and "all well" not in answer
    with socket.socket() as probe:
        assert probe.connect_ex(("127.0.0.1", remote.port))


def test_nothing_heavy_is_imported_without_mcp_port():
    heavy = {"mcp", "starlette", "uvicorn", "bot.door.oauth.endpoints"}
    script = f"import sys, bot.app, bot.door.server, bot.door.listener; sys.exit(bool({heavy} & set(sys.modules)))"
    subprocess.run([sys.executable, "-c", script], check=True)
