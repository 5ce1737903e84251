"""The HTTP server: from a request to a route's model, and from its answer or failure to a status."""

import json
import logging
import math
from collections.abc import Awaitable, Callable, Mapping
from functools import partial

from aiohttp import web
from aiohttp.typedefs import Handler
from pydantic import ValidationError
from pydantic_core import from_json

from bot.door import calls, documents, occurrences, openapi
from bot.door.gate import Gate, Unknown
from bot.door.route import BASE, STATUSES, Asked, Refusal, Route, Visit, in_snake_case
from bot.settings import Settings, host_of, is_loopback
from tools.assist.services import Services
from tools.core.actions.dispatcher import malformed, refusal
from tools.core.errors import Code, Failure, invalid
from tools.core.text.clean import one_line
from tools.core.tool import Context

log = logging.getLogger(__name__)

ROUTES = [*documents.ROUTES, *occurrences.ROUTES, *calls.ROUTES]
LARGEST_REQUEST = 2**20

_VISIT = web.RequestKey("visit", Visit)
_UNROUTED = {
    404: (Code.NOT_FOUND, f"There is no such route. {BASE}/openapi.json lists them."),
    405: (Code.INVALID, "That route does not take this method."),
    413: (Code.INVALID, f"A request holds at most {LARGEST_REQUEST // 2**20} MB."),
}


class Server:
    def __init__(self, settings: Settings, services: Services, bind: Callable[[], Awaitable[None]]) -> None:
        self._services = services
        self._host = settings.door_host
        self._port = settings.door_port
        self._gate = Gate(services.db, [host_of(settings.door_url)] if settings.door_url else [], bind)
        self._state = "shut"
        app = web.Application(middlewares=[self._guard], client_max_size=LARGEST_REQUEST)
        app.router.add_get(f"{BASE}/openapi.json", _describe)
        for route in ROUTES:
            app.router.add_route(route.method, BASE + route.path, partial(_serve, route))
        # aiohttp would log a malformed request's line or header, which may hold a token.
        silent = logging.Logger(__name__, logging.CRITICAL)
        self._runner = web.AppRunner(app, access_log=None, logger=silent, auto_decompress=False, shutdown_timeout=1)
        self.close = self._runner.cleanup

    async def open(self) -> None:
        """If it cannot be opened, the rest of the program still runs."""
        await self._runner.setup()
        site = web.TCPSite(self._runner, self._host, self._port)
        try:
            await site.start()
        except OSError as error:
            self._state = f"shut, so check DOOR_HOST and DOOR_PORT and restart: {error.strerror}"
            log.error("The door is %s", self._state)
            return
        self._state = f"open at {site.name}"
        log.info("The door is %s", self._state)
        if not is_loopback(self._host):
            log.warning("DOOR_HOST is not loopback and the door has no TLS: let only a proxy or a tunnel reach it.")

    async def status(self) -> list[str]:
        return [f"Door: {self._state}"]

    @web.middleware
    async def _guard(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        try:
            token = await self._gate.admit(request.headers)
            db = self._services.db
            context = Context(token.caller(now := db.clock.now()), now, await self._services.zone.whereabouts(db.read))
            request[_VISIT] = Visit(self._services, token, context)
            response = await handler(request)
        except Unknown as failure:
            response = _refuse(request, failure, 401)
            response.headers["WWW-Authenticate"] = "Bearer"
        except Failure as failure:
            # With no version given, a path that is taken is no failed precondition.
            taken = failure.code == Code.VERSION_CONFLICT and request.path == f"{BASE}/documents"
            response = _refuse(request, failure, 409 if taken else STATUSES[failure.code])
        except (web.HTTPNotFound, web.HTTPMethodNotAllowed, web.HTTPRequestEntityTooLarge) as error:
            response = _refuse(request, Failure(*_UNROUTED[error.status]), error.status)
            response.headers.update({name: value for name, value in error.headers.items() if name == "Allow"})
        except (web.RequestPayloadError, ConnectionError):
            response = _refuse(request, invalid("The body did not arrive whole."), 400)
        except Exception:
            log.exception("A request at the door crashed")
            crashed = Failure(Code.UNAVAILABLE, "Something went wrong on my side. The log has the details.")
            response = _refuse(request, crashed, 500)
        response.headers["Cache-Control"] = "no-store"
        return response


async def _serve(route: Route, request: web.Request) -> web.Response:
    visit = request[_VISIT]
    visit.context.caller.require(route.scope)
    answer = await route.run(visit, await _read(route, request))
    return web.json_response(text=answer.model_dump_json(), status=answer.http_status(), headers=answer.headers())


async def _describe(request: web.Request) -> web.Response:
    return web.json_response(openapi.document(ROUTES, calls.described(request[_VISIT])))


async def _read(route: Route, request: web.Request) -> Asked:
    places = {name: route.place(name) for field in route.asked.model_fields.values() if (name := field.alias)}
    given: dict[str, object] = {**_query(request, places), **request.match_info}
    for name, place in places.items():
        if place == "header" and name in request.headers:
            given[name] = request.headers[name]
    if "body" in places and (body := await request.read()):
        try:
            # Unlike the standard parser, this one refuses half of a surrogate pair and endless nesting.
            given["body"] = from_json(body, allow_inf_nan=False)
        except ValueError as error:
            raise invalid(f"The body is not JSON: {error}.") from None
    try:
        return route.asked.model_validate(given)
    except ValidationError as error:
        raise malformed(error) from None


def _query(request: web.Request, places: Mapping[str, str]) -> dict[str, str]:
    for name in request.query:
        if places.get(name) != "query":
            raise invalid(f"{one_line(name, 100)}: This route has no such parameter.")
        if len(request.query.getall(name)) > 1:
            raise invalid(f"{name}: Give it once.")
    return {name: value for name, value in request.query.items() if value}


def _refuse(request: web.Request, failure: Failure, status: int) -> web.Response:
    body = refusal(failure).body
    if in_snake_case(request.path.removeprefix(BASE)):
        text = json.dumps(body)
    else:
        text = Refusal(**body).model_dump_json()
    wait = {"Retry-After": str(math.ceil(failure.retry_after or 1))} if failure.retryable else {}
    return web.json_response(text=text, status=status, headers=wait)
