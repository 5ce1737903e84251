"""Calling a Google API: the client library builds each request, and our own HTTP client sends it.

The library's transport sends a POST again when the connection closes, and is not thread-safe.
"""

import asyncio
import re
import secrets
from collections.abc import AsyncIterator, Mapping
from contextlib import suppress
from datetime import datetime
from typing import TYPE_CHECKING, Any, Protocol

from tools.core.errors import Code, Failure
from tools.core.jobs.backoff import parse_retry_after, patiently
from tools.core.net.http import Http, json_object
from tools.core.text.i18n import deferred, tr
from tools.core.tool import Json
from tools.google.account import Service

if TYPE_CHECKING:
    import httpx

# The client's timeout covers one write to the socket, however large, so a long body goes in pieces.
_PIECE = 65_536
_LOCK_OUT = re.compile(r"Retry after (\d{4}-\d\d-\d\dT[\d:.]+(?:Z|[+-]\d\d:\d\d))")


class ApiError(Failure):
    def __init__(self, code: Code, message: str, status: int, reason: str, retry_after: float | None) -> None:
        super().__init__(code, message, retry_after=retry_after)
        self.status = status
        self.reason = reason
        # Gmail names the end of a lock-out in its message, and not in a header.
        self.locked_until: datetime | None = None


class Authorised(Protocol):
    """What a call needs of an account."""

    @property
    def service(self) -> Service: ...

    async def access_token(self, rejected: str | None = None) -> str: ...


class Api:
    def __init__(self, account: Authorised, http: Http, name: str, version: str, endpoint: str) -> None:
        self.account = account
        self._http = http
        self._description = (name, version, endpoint)
        self._resources: dict[str, Any] = {}
        self._loading = asyncio.Lock()

    async def read(self, method: str, **parameters: Any) -> Json:
        """`method` is like `events.list`. A passing error is tried again, briefly."""
        request = await self._build(method, parameters)
        return await patiently(lambda: self._send(request, {}, writes=False))

    async def read_once(self, method: str, **parameters: Any) -> Json:
        """For a caller that counts its requests."""
        return await self._send(await self._build(method, parameters), {}, writes=False)

    async def write(self, method: str, headers: Mapping[str, str] | None = None, **parameters: Any) -> Json:
        """Sent once. Only a 401, which Google gives before it acts, is repeated."""
        return await self._send(await self._build(method, parameters), headers or {}, writes=True)

    async def upload(self, method: str, media: bytes, media_type: str, **parameters: Any) -> Json:
        """A write with `media` beside its body, for an API whose endpoint is the root of its host.

        The library's own upload loses the endpoint's scheme and path.
        """
        request = await self._build(method, parameters)
        endpoint = self._description[2]
        boundary = secrets.token_hex(16)
        opening = f"--{boundary}\r\nContent-Type: application/json\r\n\r\n{request.body}\r\n"
        opening += f"--{boundary}\r\nContent-Type: {media_type}\r\n\r\n"
        request.body = b"".join((opening.encode(), media, f"\r\n--{boundary}--\r\n".encode()))
        request.uri = f"{endpoint}upload/{request.uri.removeprefix(endpoint)}&uploadType=multipart"
        return await self._send(request, {"content-type": f"multipart/related; boundary={boundary}"}, writes=True)

    async def _build(self, method: str, parameters: Json) -> Any:
        resource, _, verb = method.rpartition(".")
        async with self._loading:
            if resource not in self._resources:
                self._resources[resource] = await asyncio.to_thread(self._load, resource)
        return getattr(self._resources[resource], verb)(**parameters)

    def _load(self, resource: str) -> Any:
        from googleapiclient.discovery import build

        name, version, endpoint = self._description
        # Given no `http` at all, the library goes looking for credentials on this machine.
        found = build(name, version, http=object(), static_discovery=True, client_options={"api_endpoint": endpoint})
        for step in resource.split("."):
            found = getattr(found, step)()
        return found

    async def _send(self, request: Any, headers: Mapping[str, str], *, writes: bool) -> Json:
        label = self.account.service.label
        token = None
        for _ in range(2):
            token = await self.account.access_token(rejected=token)
            sent = {"content-type": request.headers.get("content-type", "application/json"), **headers}
            sent["authorization"] = f"Bearer {token}"
            content = request.body
            if content and len(content) > _PIECE:
                whole = content.encode() if isinstance(content, str) else content
                content = _in_pieces(whole)
                sent["content-length"] = str(len(whole))
            response = await self._http.send(
                label, request.method, request.uri, writes=writes, content=content, headers=sent
            )
            if response.status_code != 401:
                break
        body = {} if response.status_code == 204 else json_object(response)
        if response.is_success and body is not None:
            return body
        raise self._error(response, body or {}, writes)

    def _error(self, response: "httpx.Response", body: Json, writes: bool) -> ApiError:
        service = self.account.service
        status = response.status_code
        reason = _reason(body)
        if status == 429 or reason in ("rateLimitExceeded", "userRateLimitExceeded"):
            code = Code.RATE_LIMITED
            message = tr("{service} asks me to slow down, so try again in a minute.", service=service.label)
        elif status >= 500 or status == 408 or response.is_success:
            code = Code.UNCERTAIN if writes else Code.UNAVAILABLE
            message = tr("{service} is not answering properly, so try again in a while.", service=service.label)
        elif status == 401 or reason == "insufficientPermissions":
            code = Code.NOT_CONNECTED
            message = tr("Google denies access: run {command} and tick every box.", command=service.connect)
        else:
            code, message = _BY_REASON.get(reason) or _BY_STATUS.get(status) or _REFUSED
            message = tr(message, service=service.label, page=service.api_page)
        error = ApiError(code, message, status, reason, parse_retry_after(response.headers.get("retry-after")))
        if code == Code.RATE_LIMITED:
            error.locked_until = _end_of_lock_out(response.text)
        return error


def _reason(body: Json) -> str:
    """Newer APIs, such as People, name it among the error's details."""
    for member in ("errors", "details"):
        with suppress(KeyError, TypeError, StopIteration):
            return str(next(each["reason"] for each in body["error"][member] if "reason" in each))
    return ""


def _end_of_lock_out(answer: str) -> datetime | None:
    named = _LOCK_OUT.search(answer)
    try:
        return datetime.fromisoformat(named[1]) if named else None
    except ValueError:
        return None


async def _in_pieces(body: bytes) -> AsyncIterator[bytes]:
    for start in range(0, len(body), _PIECE):
        yield body[start : start + _PIECE]


_REFUSED = (Code.INVALID, deferred("{service} refused the request, so check its details."))
_BY_REASON = {
    "accessNotConfigured": (
        Code.DENIED,
        deferred("The {service} API is off: enable it in your Google Cloud project, at {page}"),
    ),
    "quotaExceeded": (Code.BLOCKED, deferred("{service} has paused changes from this account, so wait a few hours.")),
    "dailyLimitExceeded": (
        Code.BLOCKED,
        deferred("Your Google Cloud project has used up today's quota for {service}."),
    ),
    "domainPolicy": (
        Code.DENIED,
        deferred("Your organisation does not let apps use {service}, so ask its administrator."),
    ),
    # Gmail says this both for a passing fault and for an account that has no mailbox.
    "failedPrecondition": (
        Code.UNAVAILABLE,
        deferred("{service} is not available. If that lasts, check that this account has it."),
    ),
}
_BY_STATUS = {
    403: (Code.DENIED, deferred("{service} does not allow that for your account.")),
    404: (Code.NOT_FOUND, deferred("{service} could not find that.")),
    409: (Code.VERSION_CONFLICT, deferred("{service} has that already.")),
    410: (Code.NOT_FOUND, deferred("{service} no longer has that.")),
    412: (Code.VERSION_CONFLICT, deferred("It was changed in {service} meanwhile.")),
    413: (Code.INVALID, deferred("That is too large for {service}.")),
}
