"""CalDAV's dialect of WebDAV."""

from typing import TYPE_CHECKING

from tools.calendar.provider import conflict
from tools.core.errors import Code, Failure
from tools.core.net.dav import DavClient, DavLogin, Dialect
from tools.core.net.http import Http
from tools.core.text.i18n import tr

if TYPE_CHECKING:
    import httpx

__all__ = ["APPLE", "CALDAV", "NAMESPACES", "Dav", "DavLogin"]

CALDAV = "{urn:ietf:params:xml:ns:caldav}"
APPLE = "{http://calendarserver.org/ns/}"
NAMESPACES = 'xmlns:d="DAV:" xmlns:c="urn:ietf:params:xml:ns:caldav" xmlns:a="http://calendarserver.org/ns/"'

_DIALECT = Dialect("CalDAV", NAMESPACES, "CALDAV_URL", "CALDAV_USERNAME", "CALDAV_PASSWORD")


class Dav(DavClient):
    def __init__(self, login: DavLogin, http: Http) -> None:
        super().__init__(_DIALECT, login, http)

    def _failure(self, response: "httpx.Response", writes: bool) -> Failure:
        if response.status_code == 412:
            return conflict()
        if response.request.method == "MOVE" and response.status_code in (405, 501):
            return Failure(Code.DENIED, tr("This CalDAV server cannot move events, so use your calendar app."))
        return super()._failure(response, writes)
