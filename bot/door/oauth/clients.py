"""Who may ask for a grant, and where its answer may go. Every client is public: PKCE proves it, and no secret."""

import json
import re
import secrets
from typing import Annotated

from pydantic import BaseModel, Field, ValidationError

from bot.settings import host_of, is_loopback
from tools.core.errors import Code, Failure, invalid
from tools.core.net.guarded_fetch import GuardedFetcher
from tools.core.storage.db import Reader, Tx
from tools.core.text.clean import one_line
from tools.core.text.i18n import tr

LARGEST_DOCUMENT = 64 * 2**10

_SERVICES = re.compile(
    r"https://claude\.(?:ai|com)/api/mcp/auth_callback"
    r"|https://chatgpt\.com/(?:connector_platform_oauth_redirect|connector/oauth/[\w-]{1,200})",
    re.ASCII,
)
_LOOPBACK = re.compile(
    r"(?P<host>http://(?:localhost|127\.0\.0\.1|\[::1\]))(?::[1-9]\d{0,4})?(?P<path>(?:/[\w./~%-]{0,200})?)", re.ASCII
)
_DOCUMENTS = re.compile(r"https://(?:claude\.ai|claude\.com|chatgpt\.com)(?:/[\w~-][\w.~-]{0,200}){1,10}", re.ASCII)


class Client(BaseModel, frozen=True):
    """What a client says of itself, as it registers or in its document."""

    client_id: str = ""
    client_name: str | None = None
    redirect_uris: Annotated[list[str], Field(min_length=1, max_length=20)]

    @property
    def name(self) -> str:
        return one_line(self.client_name or "", 60)

    def answers_at(self, redirect: str) -> bool:
        """Exactly, but an app that listed a loopback address without a port takes whichever is free (RFC 8252)."""
        if local := _LOOPBACK.fullmatch(redirect):
            return redirect in self.redirect_uris or local["host"] + local["path"] in self.redirect_uris
        return is_allowed(redirect) and redirect in self.redirect_uris


def is_allowed(redirect: str) -> bool:
    return bool(_SERVICES.fullmatch(redirect) or _LOOPBACK.fullmatch(redirect))


def service_at(redirect: str) -> str:
    """Who gets the grant. Unlike a client's name, this cannot be made up."""
    host = host_of(redirect)
    return "localhost" if is_loopback(host) else host


def has_document(client_id: str) -> bool:
    return _DOCUMENTS.fullmatch(client_id) is not None


async def register(tx: Tx, client: Client) -> str:
    client_id = secrets.token_urlsafe(16)
    redirects = json.dumps(client.redirect_uris)
    await tx.run("INSERT INTO oauth_clients VALUES (?, ?, ?, ?)", client_id, client.name, redirects, tx.now)
    return client_id


async def registered(db: Reader, client_id: str) -> Client | None:
    row = await db.one("SELECT * FROM oauth_clients WHERE id = ?", client_id)
    if row is None:
        return None
    return Client(client_id=row["id"], client_name=row["name"], redirect_uris=json.loads(row["redirects"]))


async def fetch(fetcher: GuardedFetcher, client_id: str) -> Client:
    """The client whose id is the address of its metadata document."""
    # A redirect could lead away from the hosts that are trusted.
    page = await fetcher.get(client_id, LARGEST_DOCUMENT, follow_redirects=False)
    if page.status != 200 or page.is_cut:
        raise Failure(Code.UNAVAILABLE, tr("The app's description cannot be fetched. Try again in a while."))
    try:
        client = Client.model_validate_json(page.content)
    except ValidationError:
        raise invalid(tr("The app's description cannot be read.")) from None
    if client.client_id != client_id:
        raise invalid(tr("The app's description is that of another app."))
    return client
