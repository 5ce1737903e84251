"""Whose account a Google token is for."""

from tools.core.errors import Code, Failure
from tools.core.net.http import Http
from tools.core.text.clean import is_address
from tools.core.text.i18n import tr
from tools.google.transport import Api, Authorised

_MOST_PAGES = 10


async def of_mailbox(http: Http, base_url: str, token: Authorised) -> str:
    profile = await Api(token, http, "gmail", "v1", f"{base_url}/").read("users.getProfile", userId="me")
    return _checked(profile.get("emailAddress"))


async def of_calendars(http: Http, base_url: str, token: Authorised) -> str:
    """The id of a primary calendar is its owner's address."""
    api = Api(token, http, "calendar", "v3", f"{base_url}/calendar/v3/")
    page = None
    for _ in range(_MOST_PAGES):
        listed = await api.read("calendarList.list", maxResults=250, minAccessRole="owner", pageToken=page)
        primary = next((each.get("id") for each in listed.get("items", ()) if each.get("primary")), None)
        page = listed.get("nextPageToken")
        if primary or not page:
            break
    return _checked(primary)


def _checked(address: object) -> str:
    if not isinstance(address, str) or not is_address(address):
        raise Failure(Code.UNAVAILABLE, tr("Google did not say whose account that is."))
    return address.lower()
