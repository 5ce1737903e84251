"""`/mcp` over Streamable HTTP. An MCP server is made for each request, and only once the gate has let its token in."""

import asyncio
import logging
import math
from collections.abc import Collection, MutableMapping
from typing import Any

from aiohttp import web
from aiohttp.typedefs import Handler
from mcp import types
from mcp.server import Server
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from pydantic_core import from_json

from bot.door import calls
from bot.door.gate import Gate, Unknown, check_origin
from bot.door.mcp_server import mcp_server
from bot.door.oauth import grants
from bot.door.oauth.endpoints import challenge
from bot.door.route import STATUSES, Visit
from bot.door.server import CRASHED, LARGEST_REQUEST
from tools.assist.services import Services
from tools.core.actions.dispatcher import refusal
from tools.core.caller import DOOR_SCOPES
from tools.core.errors import Failure
from tools.core.tool import Json

log = logging.getLogger(__name__)


class Remote:
    def __init__(self, services: Services, gate: Gate, hosts: Collection[str], resource: str | None) -> None:
        """Beside loopback, it answers to `hosts`. `resource` is its public address, if OAuth is on."""
        self._services = services
        self._gate = gate
        self._hosts = hosts
        self._resource = resource
        self.app = web.Application(middlewares=[self._guard], client_max_size=LARGEST_REQUEST)
        for path in ("/mcp", "/mcp/"):
            self.app.router.add_route("*", path, self._serve)

    @web.middleware
    async def _guard(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        try:
            check_origin(request.headers, self._hosts)
            response = await handler(request)
        except Unknown as failure:
            response = _error(401, failure.hint)
            error = "invalid_token" if "Authorization" in request.headers else None
            response.headers["WWW-Authenticate"] = challenge(self._resource, error) if self._resource else "Bearer"
        except Failure as failure:
            response = _error(STATUSES[failure.code], failure.hint)
            if failure.retry_after:
                response.headers["Retry-After"] = str(math.ceil(failure.retry_after))
        except web.HTTPException as refused:
            response = _error(refused.status, refused.reason)
            response.headers.update({name: value for name, value in refused.headers.items() if name == "Allow"})
        except (web.RequestPayloadError, ConnectionError):
            response = _error(400, "The body did not arrive whole.")
        except Exception:
            log.exception("A request at MCP_PORT crashed")
            response = _error(500, CRASHED.hint, types.INTERNAL_ERROR)
        response.headers["Cache-Control"] = "no-store"
        return response

    async def _serve(self, request: web.Request) -> web.Response:
        token = await self._gate.admit(request.headers, self._resource)
        if request.method != "POST":
            raise web.HTTPMethodNotAllowed(request.method, ["POST"])
        body = await request.read()
        try:
            # Unlike the standard parser, this one refuses half of a surrogate pair and endless nesting.
            from_json(body, allow_inf_nan=False)
        except ValueError as error:
            return _error(400, f"The body is not JSON: {error}.", types.PARSE_ERROR)
        is_grant = await grants.is_grant(self._services.db.read, token)
        tools = _Tools(await Visit.begin(self._services, token))
        server = mcp_server(tools, tools.security) if is_grant else mcp_server(tools)
        response = await _exchange(server, request, body)
        # Only a client that came by OAuth can ask the owner for more. Any other reads the refusal as a tool's result.
        if tools.lacking and is_grant and self._resource:
            response.set_status(403)
            wanted = token.grant.scopes | {tools.lacking}
            response.headers["WWW-Authenticate"] = challenge(self._resource, "insufficient_scope", wanted)
        return response


class _Tools:
    """The door's own `/tools` routes, for one request."""

    def __init__(self, visit: Visit) -> None:
        self._visit = visit
        # The scope for want of which the call was refused.
        self.lacking: str | None = None

    async def listed(self) -> Json:
        return calls.Tools(items=calls.described(self._visit)).model_dump(mode="json")

    async def call(self, name: str, arguments: Json) -> Json:
        scope = self._scope(name)
        if scope in DOOR_SCOPES and not self._visit.context.caller.holds(scope):
            self.lacking = scope
        try:
            answer = await calls.CALL.run(self._visit, calls.ToolCall.model_validate({"name": name, "body": arguments}))
        except Failure as failure:
            return refusal(failure).body
        except Exception:
            # The SDK would hand the error's text to the client.
            log.exception("A call over MCP crashed")
            return refusal(CRASHED).body
        return answer.model_dump(mode="json")

    def security(self, name: str) -> Json:
        """What ChatGPT looks for on each tool."""
        scope = self._scope(name)
        return {"securitySchemes": [{"type": "oauth2", "scopes": [scope] if scope else []}]}

    def _scope(self, name: str) -> str | None:
        tool = self._visit.services.toolbox.get(name)
        return tool.scope if tool else None


async def _exchange(server: Server, request: web.Request, body: bytes) -> web.Response:
    """Hand one message to the SDK, which speaks ASGI. With no session and no stream, one answer comes back."""
    headers = [(name.lower(), value) for name, value in request.raw_headers if name.lower() != b"authorization"]
    scope = {"type": "http", "method": "POST", "path": "/mcp", "query_string": b"", "headers": headers}
    incoming: asyncio.Queue[Json] = asyncio.Queue()
    incoming.put_nowait({"type": "http.request", "body": body})
    sent: list[MutableMapping[str, Any]] = []

    async def send(message: MutableMapping[str, Any]) -> None:
        sent.append(message)

    manager = StreamableHTTPSessionManager(server, json_response=True, stateless=True)
    async with manager.run():
        await manager.handle_request(scope, incoming.get, send)
    start, *parts = sent
    return web.Response(
        status=start["status"],
        headers=[(name.decode(), value.decode()) for name, value in start["headers"]],
        body=b"".join(part.get("body", b"") for part in parts),
    )


def _error(status: int, message: str, code: int = types.INVALID_REQUEST) -> web.Response:
    return web.json_response({"jsonrpc": "2.0", "id": None, "error": {"code": code, "message": message}}, status=status)
