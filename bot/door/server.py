"""The HTTP server: from a request to a route's model, and from its answer or failure to a status."""

import json
import logging
import math
from collections.abc import Collection, Mapping
from functools import partial

from aiohttp import web
from aiohttp.typedefs import Handler
from pydantic import ValidationError
from pydantic_core import from_json

from bot.door import calls, documents, occurrences, openapi
from bot.door.gate import Gate, Unknown, check_origin
from bot.door.route import BASE, STATUSES, Asked, Refusal, Route, Visit, in_snake_case
from tools.assist.services import Services
from tools.core.actions.dispatcher import malformed, refusal
from tools.core.errors import Code, Failure, invalid
from tools.core.text.clean import one_line

log = logging.getLogger(__name__)

ROUTES = [*documents.ROUTES, *occurrences.ROUTES, *calls.ROUTES]
LARGEST_REQUEST = 2**20
CRASHED = Failure(Code.UNAVAILABLE, "Something went wrong on my side. The log has the details.")

_VISIT = web.RequestKey("visit", Visit)
_UNROUTED = {
    404: (Code.NOT_FOUND, f"There is no such route. {BASE}/openapi.json lists them."),
    405: (Code.INVALID, "That route does not take this method."),
    413: (Code.INVALID, f"A request holds at most {LARGEST_REQUEST // 2**20} MB."),
}


class Server:
    def __init__(self, services: Services, gate: Gate, hosts: Collection[str]) -> None:
        """Beside loopback, it answers to `hosts`."""
        self._services = services
        self._gate = gate
        self._hosts = hosts
        self.app = web.Application(middlewares=[self._guard], client_max_size=LARGEST_REQUEST)
        self.app.router.add_get(f"{BASE}/openapi.json", _describe)
        for route in ROUTES:
            self.app.router.add_route(route.method, BASE + route.path, partial(_serve, route))

    @web.middleware
    async def _guard(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        try:
            check_origin(request.headers, self._hosts)
            request[_VISIT] = await Visit.begin(self._services, await self._gate.admit(request.headers))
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
            response = _refuse(request, CRASHED, 500)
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
