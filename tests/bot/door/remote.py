"""An app that reaches /mcp through a proxy which keeps the public Host, and the owner's browser."""

import base64
import hashlib
import secrets
from urllib.parse import parse_qsl, urlsplit

import httpx
from aiohttp import web

from tests.bot.door.visitor import free_port
from tests.fakes.web import PUBLIC

HOST = "secretary.example.org"
ISSUER = f"https://{HOST}"
RESOURCE = f"{ISSUER}/mcp"
CLAUDE = "https://claude.ai/api/mcp/auth_callback"
CHATGPT = "https://chatgpt.com/connector_platform_oauth_redirect"
DOCUMENT = "https://chatgpt.com/oauth/client.json"
OLD, NEW = "2025-11-25", "2026-07-28"
VERIFIER = "v" * 43


def answer_in(response):
    """What a redirect hands back to the app."""
    assert response.status_code == 302, response.text
    return dict(parse_qsl(urlsplit(response.headers["Location"]).query))


class Remote:
    def __init__(self, door, site):
        self.door, self.world, self.site, self.port = door, door.world, site, free_port()
        self.world.settings |= {"MCP_PORT": str(self.port), "MCP_PUBLIC_URL": RESOURCE}
        self.client = httpx.AsyncClient(
            base_url=f"http://127.0.0.1:{self.port}", headers={"Host": HOST}, verify=False, trust_env=False
        )
        self.publish(DOCUMENT, {"client_id": DOCUMENT, "client_name": "ChatGPT", "redirect_uris": [CHATGPT]})

    async def __aenter__(self):
        return self

    async def __aexit__(self, *_):
        await self.client.aclose()

    def publish(self, url, document):
        async def page(_):
            return web.json_response(document)

        self.site.hosts[urlsplit(url).hostname] = [PUBLIC]
        self.site.pages[url] = page

    async def rpc(self, secret, method="tools/list", revision=NEW, headers=None, **params):
        sent = {"Accept": "application/json, text/event-stream", "MCP-Protocol-Version": revision}
        if secret:
            sent["Authorization"] = f"Bearer {secret}"
        if revision == NEW:
            sent |= {"Mcp-Method": method} | ({"Mcp-Name": params["name"]} if "name" in params else {})
            params["_meta"] = {
                "io.modelcontextprotocol/protocolVersion": NEW,
                "io.modelcontextprotocol/clientCapabilities": {},
            }
        message = {"jsonrpc": "2.0", "id": secrets.token_hex(4), "method": method, "params": params}
        return await self.client.post("/mcp", json=message, headers=sent | (headers or {}))

    async def works(self, secret):
        status = (await self.rpc(secret)).status_code
        assert status in (200, 401)
        return status == 200

    async def tool(self, secret, name, arguments, revision=NEW):
        """The HTTP status, and the door's answer without its request's id."""
        response = await self.rpc(secret, "tools/call", revision, name=name, arguments=arguments)
        result = response.json()["result"]
        body = result["structuredContent"]
        assert result.get("isError", False) != body["ok"] and body.pop("request_id")
        if body["ok"]:
            await self.world.settle()
        return response.status_code, body

    async def register(self, redirect=CLAUDE, **more):
        return await self.client.post("/register", json={"client_name": "Claude", "redirect_uris": [redirect], **more})

    async def asking(self, redirect=CLAUDE, client=None, command="/connect_agent", **changes):
        """Open the window, register unless a client is named, and return the query for /authorize."""
        await self.world.send(command)
        proof = base64.urlsafe_b64encode(hashlib.sha256(VERIFIER.encode()).digest()).decode().rstrip("=")
        return {
            "response_type": "code",
            "client_id": client or (await self.register(redirect)).json()["client_id"],
            "redirect_uri": redirect,
            "code_challenge": proof,
            "code_challenge_method": "S256",
            "state": secrets.token_hex(4),
            "resource": RESOURCE,
        } | changes

    async def browse(self, query):
        response = await self.client.get("/authorize", params=query)
        await self.world.settle()
        return response

    async def allowed(self, query, tap="Allow"):
        """The form that exchanges the code."""
        assert (await self.browse(query)).status_code == 200
        await self.world.tap(self.world.last, tap)
        kept = {name: query[name] for name in ("client_id", "redirect_uri", "resource")}
        answer = answer_in(await self.browse(query))
        assert (answer["iss"], answer["state"]) == (ISSUER, query["state"])
        return {"grant_type": "authorization_code", "code": answer["code"], "code_verifier": VERIFIER, **kept}

    async def token(self, form):
        response = await self.client.post("/token", data=form)
        await self.world.settle()
        return response

    async def connect(self, redirect=CLAUDE, tap="Allow", **options):
        form = await self.allowed(await self.asking(redirect, **options), tap)
        return {**(await self.token(form)).raise_for_status().json(), "client_id": form["client_id"]}

    async def refresh(self, held, **changes):
        form = {"grant_type": "refresh_token", "refresh_token": held["refresh_token"], "client_id": held["client_id"]}
        return {**(await self.token(form | changes)).json(), "client_id": held["client_id"]}
