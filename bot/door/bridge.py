"""`secretary mcp`: an MCP server on stdio. It is a client of the door, and holds nothing but a token."""

import json
from typing import Any
from urllib.parse import quote

import httpx
from mcp import stdio_server

from bot.door.mcp_server import mcp_server
from tools.core.actions.dispatcher import DEADLINE, refusal
from tools.core.errors import Code, Failure
from tools.core.net.http import json_object
from tools.core.tool import Json

_BASE = "/automation/v1"


class Bridge:
    def __init__(self, client: httpx.AsyncClient) -> None:
        self._client = client

    async def listed(self) -> Json:
        return await self._ask("GET", "/tools")

    async def call(self, name: str, arguments: Json) -> Json:
        return await self._ask("POST", f"/tools/{quote(name, safe='')}", content=json.dumps(arguments))

    async def _ask(self, method: str, path: str, **request: Any) -> Json:
        try:
            body = json_object(await self._client.request(method, path, **request))
        except (httpx.ConnectError, httpx.ConnectTimeout):
            why = "The door at DOOR_URL cannot be reached. Is the secretary running, with DOOR_PORT set?"
            return refusal(Failure(Code.UNAVAILABLE, why)).body
        except httpx.HTTPError:
            why = "The door's answer was lost. If this was a write, pending tells whether its card was made."
            return refusal(Failure(Code.UNCERTAIN, why)).body
        if body is None or "ok" not in body:
            return refusal(Failure(Code.UNAVAILABLE, "What answers at DOOR_URL is not the door.")).body
        return body


async def serve(url: str, token: str) -> None:
    client = httpx.AsyncClient(
        base_url=url.removesuffix(_BASE) + _BASE,
        headers={"Authorization": f"Bearer {token}", "Content-Type": "application/json"},
        timeout=DEADLINE + 10,
        # Without TLS, a proxy from the environment would see the token.
        trust_env=url.lower().startswith("https:"),
    )
    server = mcp_server(Bridge(client))
    async with client, stdio_server() as (incoming, outgoing):
        await server.run(incoming, outgoing, server.create_initialization_options())
