"""The OAuth endpoints: discovery, registration, the code flow with PKCE, refreshing and revoking.

The SDK has handlers for these, but they know no metadata documents, add no `iss`, check no `resource`, and read the
system's clock.
"""

import base64
import hashlib
import re
from collections.abc import Collection, Mapping
from functools import partial
from urllib.parse import parse_qsl, urlencode

from aiohttp import web
from aiohttp.typedefs import Handler
from pydantic import ValidationError

from bot.door import tokens
from bot.door.gate import Gate
from bot.door.oauth import clients, grants, views
from bot.door.oauth.clients import Client
from bot.door.oauth.consent import Asking, Authorization, Consent
from bot.door.route import STATUSES
from tools.core.caller import DOOR_SCOPES
from tools.core.errors import Code, Failure, invalid
from tools.core.net.guarded_fetch import GuardedFetcher
from tools.core.storage.db import Database
from tools.core.text.i18n import ptr, tr

_RESOURCE_METADATA = "/.well-known/oauth-protected-resource"
_GRANT_TYPES = ["authorization_code", "refresh_token"]
_MOST_FIELDS = 30
_PAGE_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; frame-ancestors 'none'",
    "Referrer-Policy": "no-referrer",
}


class _Refused(Exception):
    """One of OAuth's own errors."""

    def __init__(self, error: str, description: str, status: int = 400) -> None:
        super().__init__(error)
        self.fields = {"error": error, "error_description": description}
        self.status = status


def challenge(resource: str, error: str | None, scopes: Collection[str] = DOOR_SCOPES) -> str:
    """The `WWW-Authenticate` header that leads a client here."""
    metadata = f"{_issuer(resource)}{_RESOURCE_METADATA}/mcp"
    fields = {"resource_metadata": metadata, "scope": " ".join(sorted(scopes)), "error": error}
    return "Bearer " + ", ".join(f'{name}="{value}"' for name, value in fields.items() if value)


def _issuer(resource: str) -> str:
    return resource.removesuffix("/mcp")


class Endpoints:
    def __init__(self, db: Database, gate: Gate, consent: Consent, fetcher: GuardedFetcher, resource: str) -> None:
        self._db = db
        self._gate = gate
        self._consent = consent
        self._fetcher = fetcher
        self._resource = resource
        self._issuer = _issuer(resource)
        self.routes = [
            web.get(_RESOURCE_METADATA, self._describe_resource),
            web.get(f"{_RESOURCE_METADATA}/mcp", self._describe_resource),
            web.get("/.well-known/oauth-authorization-server", self._describe_server),
            web.get("/authorize", self._authorize, allow_head=False),
            web.post("/register", partial(_answer, self._register)),
            web.post("/token", partial(_answer, self._token)),
            web.post("/revoke", partial(_answer, self._revoke)),
        ]

    async def _describe_resource(self, request: web.Request) -> web.Response:
        document = {
            "resource": self._resource,
            "authorization_servers": [self._issuer],
            "scopes_supported": DOOR_SCOPES,
            "bearer_methods_supported": ["header"],
        }
        return web.json_response(document)

    async def _describe_server(self, request: web.Request) -> web.Response:
        document = {
            "issuer": self._issuer,
            "authorization_endpoint": f"{self._issuer}/authorize",
            "token_endpoint": f"{self._issuer}/token",
            "registration_endpoint": f"{self._issuer}/register",
            "revocation_endpoint": f"{self._issuer}/revoke",
            "scopes_supported": DOOR_SCOPES,
            "response_types_supported": ["code"],
            "grant_types_supported": _GRANT_TYPES,
            "code_challenge_methods_supported": ["S256"],
            "token_endpoint_auth_methods_supported": ["none"],
            "revocation_endpoint_auth_methods_supported": ["none"],
            "client_id_metadata_document_supported": True,
            "authorization_response_iss_parameter_supported": True,
        }
        return web.json_response(document)

    async def _register(self, request: web.Request) -> web.Response:
        """Whatever way to authenticate a client asks for, it is told to use none, as RFC 7591 allows."""
        self._consent.window()
        try:
            client = Client.model_validate_json(await request.read())
        except ValidationError:
            raise _Refused("invalid_client_metadata", "The body must be JSON with 1 to 20 redirect_uris.") from None
        if not all(map(clients.is_allowed, client.redirect_uris)):
            raise _Refused("invalid_redirect_uri", "Only the redirects of claude.ai, ChatGPT and loopback are taken.")
        self._consent.window().count_client()
        async with self._db.write() as tx:
            client_id = await clients.register(tx, client)
        registration = {
            "client_id": client_id,
            "client_name": client.name,
            "redirect_uris": client.redirect_uris,
            "token_endpoint_auth_method": "none",
            "grant_types": _GRANT_TYPES,
            "response_types": ["code"],
        }
        return web.json_response(registration, status=201)

    async def _authorize(self, request: web.Request) -> web.Response:
        """The page loads itself again until the owner has answered. A fault goes only to a redirect that is checked."""
        try:
            given = _fields(request.rel_url.raw_query_string)
            asked = Authorization(
                client_id=given.get("client_id", ""),
                redirect=given.get("redirect_uri", ""),
                challenge=given.get("code_challenge", ""),
                state=given.get("state"),
                scope=given.get("scope", ""),
            )
            if known := self._consent.known(asked):
                return self._progress(known)
            client = await self._client(asked)
            try:
                scopes = self._scopes(asked, given)
            except _Refused as refused:
                return self._send_back(asked, refused.fields)
            return self._progress(await self._consent.ask(asked, client, scopes))
        except Failure as failure:
            status = STATUSES[failure.code] if failure.code in (Code.DENIED, Code.RATE_LIMITED) else 400
            return _page(views.page(tr("Not connected"), failure.message), status)

    async def _client(self, asked: Authorization) -> Client:
        window = self._consent.window()
        client: Client | None
        if clients.has_document(asked.client_id):
            window.count_client()
            client = await clients.fetch(self._fetcher, asked.client_id)
        else:
            client = await clients.registered(self._db.read, asked.client_id)
        if client is None:
            raise invalid(tr("I do not know this app. Remove the connector there, and add it again."))
        if not client.answers_at(asked.redirect):
            raise invalid(tr("The app wants its answer at an address that is not allowed."))
        return client

    def _scopes(self, asked: Authorization, given: Mapping[str, str]) -> frozenset[str]:
        """What the card will offer, if the request is in order. Scopes that are not ours are passed over."""
        if given.get("response_type") != "code":
            raise _Refused("unsupported_response_type", "response_type must be code.")
        if given.get("code_challenge_method") != "S256" or not re.fullmatch(r"[\w-]{43}", asked.challenge, re.ASCII):
            raise _Refused("invalid_request", "PKCE with S256 is required.")
        self._check_resource(given)
        wanted = set(asked.scope.split()) & set(DOOR_SCOPES) or set(DOOR_SCOPES)
        scopes = self._consent.window().scopes & wanted
        if not scopes:
            raise _Refused("invalid_scope", "The owner offers none of these scopes.")
        return scopes

    def _check_resource(self, given: Mapping[str, str]) -> None:
        """Older clients name none, and there is only one."""
        named = given.get("resource", self._resource).lower().rstrip("/")
        if named != self._resource:
            raise _Refused("invalid_target", f"resource must be {self._resource}.")

    def _progress(self, asking: Asking) -> web.Response:
        if asking.token:
            return _page(views.page(ptr("heading of a web page", "Done"), tr("You can close this page.")), 200)
        if asking.code:
            return self._send_back(asking.asked, {"code": asking.code})
        if asking.is_refused:
            return self._send_back(asking.asked, {"error": "access_denied"})
        response = _page(views.waiting_page(asking.number), 200)
        response.headers["Refresh"] = "2"
        return response

    def _send_back(self, asked: Authorization, fields: Mapping[str, str]) -> web.Response:
        query = {**fields, "iss": self._issuer}
        if asked.state is not None:
            query["state"] = asked.state
        return web.Response(status=302, headers={**_PAGE_HEADERS, "Location": f"{asked.redirect}?{urlencode(query)}"})

    async def _token(self, request: web.Request) -> web.Response:
        given = await self._form(request)
        self._check_resource(given)
        match given.get("grant_type"):
            case "authorization_code":
                issued = await self._redeem(given)
            case "refresh_token":
                issued = await self._refresh(given)
            case _:
                raise _Refused("unsupported_grant_type", f"grant_type must be {' or '.join(_GRANT_TYPES)}.")
        if issued is None:
            raise _Refused("invalid_grant", "It is wrong, expired, used up or revoked.")
        answer = {
            "access_token": issued.access_token,
            "token_type": "Bearer",
            "expires_in": int(issued.lasts.total_seconds()),
            "refresh_token": issued.refresh_token,
            "scope": " ".join(sorted(issued.scopes)),
        }
        return web.json_response(answer)

    async def _redeem(self, given: Mapping[str, str]) -> grants.Issued | None:
        asking = self._consent.by_code(given.get("code", ""))
        if asking is None:
            return None
        asked = asking.asked
        proof = base64.urlsafe_b64encode(hashlib.sha256(given.get("code_verifier", "").encode()).digest())
        if proof.decode().rstrip("=") != asked.challenge or given["client_id"] != asked.client_id:
            return None
        # OAuth 2.1 no longer repeats it.
        if given.get("redirect_uri", asked.redirect) != asked.redirect:
            return None
        return await self._consent.redeem(asking)

    async def _refresh(self, given: Mapping[str, str]) -> grants.Issued | None:
        secret = given.get("refresh_token", "")
        # A stranger's guess does not get as far as the lock on writes.
        if await grants.find(self._db.read, secret, self._db.clock.now()) is None:
            return None
        async with self._db.write() as tx:
            found = await grants.find(tx, secret, tx.now)
            if found is None or found.kind != "refresh":
                return None
            if found.client != given["client_id"] or found.resource != self._resource:
                return None
            if found.has_ended(tx.now):
                await grants.end_as_copied(tx, found.token)
                return None
            self._gate.count(found.token)
            return await grants.rotate(tx, found)

    async def _revoke(self, request: web.Request) -> web.Response:
        """As RFC 7009 wants, an unknown token gets the same answer."""
        given = await self._form(request)
        found = await grants.find(self._db.read, given.get("token", ""), self._db.clock.now())
        if found and found.client == given["client_id"]:
            async with self._db.write() as tx:
                if await tokens.live(tx, found.token.id, tx.now):
                    await grants.end(tx, found.token, tr("{name} has disconnected itself.", name=found.token.name))
        return web.json_response({})

    async def _form(self, request: web.Request) -> dict[str, str]:
        """Of a known client. At `invalid_client`, claude.ai registers again."""
        given = _fields((await request.read()).decode(errors="replace"))
        client_id = given.get("client_id", "")
        if not (clients.has_document(client_id) or await clients.registered(self._db.read, client_id)):
            raise _Refused("invalid_client", "There is no such client.", 401)
        return given


async def _answer(handler: Handler, request: web.Request) -> web.StreamResponse:
    try:
        return await handler(request)
    except _Refused as refused:
        return web.json_response(refused.fields, status=refused.status)
    except Failure as failure:
        errors = {Code.DENIED: "access_denied", Code.RATE_LIMITED: "temporarily_unavailable"}
        fields = {"error": errors.get(failure.code, "invalid_request"), "error_description": failure.hint}
        return web.json_response(fields, status=STATUSES[failure.code])


def _fields(encoded: str) -> dict[str, str]:
    """Of a query or a form."""
    try:
        pairs = parse_qsl(encoded.encode(errors="replace").decode(), max_num_fields=_MOST_FIELDS)
    except ValueError:
        raise invalid(tr("The request has too many parameters.")) from None
    fields = dict(pairs)
    if len(fields) < len(pairs):
        raise invalid(tr("The request has a parameter twice."))
    return fields


def _page(html: str, status: int) -> web.Response:
    return web.Response(text=html, status=status, content_type="text/html", headers=_PAGE_HEADERS)
