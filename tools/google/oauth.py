"""Google's OAuth endpoints: the device flow, and the PKCE flow whose redirect is pasted."""

import base64
import hashlib
import re
import secrets
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from urllib.parse import parse_qs, urlencode

from tools.core.errors import Code, Failure
from tools.core.net.http import Http, json_object
from tools.core.text.i18n import tr
from tools.core.tool import Json

CONSENT_URL = "https://accounts.google.com/o/oauth2/v2/auth"
# Nothing listens there. It is not port 1, which browsers block so that the consent page hangs.
REDIRECT = "http://127.0.0.1:8765"
PASTE_LIFETIME = timedelta(minutes=15)

# A loopback address with an OAuth answer in it, a query with a long `code` and a `state`, or a bare code.
PASTED_SECRET = re.compile(
    r"(?:localhost|127\.0\.0\.1|\[::1\])[^\s?#]{0,200}[?#](?:\S{0,2000}[&;])?(?:code|state|error)="
    r"|\bcode=[^\s&]{16}\S{0,500}[&;]state=|\bstate=\S{1,500}[&;]code=[^\s&]{16}|\b4(?:/|%2F)[01]A[\w-]{20}",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Client:
    id: str
    secret: str = field(repr=False)
    oauth_url: str


@dataclass(frozen=True, repr=False)
class DeviceCode:
    device_code: str
    user_code: str
    address: str
    expires_at: datetime


@dataclass(frozen=True, repr=False)
class PasteLink:
    address: str
    state: str
    verifier: str
    expires_at: datetime


class Refused(Exception):
    """Google said no. Its HTTP status says little: waiting states come as 428 and 403, so only `error` counts."""

    def __init__(self, error: str) -> None:
        super().__init__(error)
        self.error = error


class OAuth:
    def __init__(self, client: Client, http: Http) -> None:
        self._client = client
        self._http = http

    async def start_device(self, scope: str, now: datetime) -> DeviceCode:
        body = await self._post("/device/code", {"client_id": self._client.id, "scope": scope})
        try:
            address = body.get("verification_url") or body["verification_uri"]
            expires_at = now + timedelta(seconds=float(body["expires_in"]))
            return DeviceCode(body["device_code"], body["user_code"], address, expires_at)
        except (KeyError, TypeError, ValueError):
            raise Failure(Code.UNAVAILABLE, tr("Google gave an answer that I cannot read, so try again.")) from None

    async def finish_device(self, code: DeviceCode) -> Json:
        return await self._token("urn:ietf:params:oauth:grant-type:device_code", device_code=code.device_code)

    def start_paste(self, scope: str, now: datetime) -> PasteLink:
        state = secrets.token_urlsafe(16)
        verifier = secrets.token_urlsafe(48)
        query = {
            "client_id": self._client.id,
            "response_type": "code",
            "redirect_uri": REDIRECT,
            "scope": scope,
            "state": state,
            "code_challenge": base64.urlsafe_b64encode(hashlib.sha256(verifier.encode()).digest()).decode().rstrip("="),
            "code_challenge_method": "S256",
            "access_type": "offline",
            "prompt": "consent",
        }
        return PasteLink(f"{CONSENT_URL}?{urlencode(query)}", state, verifier, now + PASTE_LIFETIME)

    async def finish_paste(self, link: PasteLink, code: str) -> Json:
        return await self._token("authorization_code", code=code, code_verifier=link.verifier, redirect_uri=REDIRECT)

    async def knows_client(self) -> bool:
        """Google checks the client before the grant, so a made-up grant tells whether the client is real."""
        try:
            await self._token("refresh_token", refresh_token="check")
        except Refused as refused:
            return refused.error not in ("invalid_client", "unauthorized_client", "deleted_client")
        return True

    async def _token(self, grant_type: str, **grant: str) -> Json:
        client = {"client_id": self._client.id, "client_secret": self._client.secret}
        return await self._post("/token", {**client, "grant_type": grant_type, **grant})

    async def _post(self, path: str, form: dict[str, str]) -> Json:
        response = await self._http.send("Google", "POST", self._client.oauth_url + path, data=form)
        body = json_object(response) or {}
        if error := body.get("error") or body.get("error_code"):
            # It is shown to the owner, so only the shape of an error's name passes.
            raise Refused(error if isinstance(error, str) and re.fullmatch(r"[a-z_]{1,40}", error) else "unknown")
        if not response.is_success or not body:
            sentence = tr("Google answered with HTTP {status}, so try again in a while.", status=response.status_code)
            raise Failure(Code.UNAVAILABLE, sentence)
        return body


def pasted_answer(text: str) -> dict[str, str]:
    """The query of a pasted redirect address. The address itself is never fetched."""
    query = re.search(r"\b(?:code|state|error)=[^\s<>\"'#]*", text.replace("&amp;", "&"))
    if not query:
        return {}
    return {name: values[0] for name, values in parse_qs(query[0]).items()}
