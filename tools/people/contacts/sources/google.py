"""The contacts that the owner saved at Google, through the People API. Collected ones are never asked for."""

import asyncio
from collections.abc import AsyncIterator, Callable, Iterable, Mapping
from datetime import timedelta

from tools.core.errors import Code, Failure
from tools.core.ids import fingerprint
from tools.core.net.http import Http
from tools.core.outbox.help_pages import HelpPage
from tools.core.text.i18n import tr
from tools.core.tool import Json
from tools.google.account import CONTACTS_SCOPE, GoogleAccount
from tools.google.transport import Api, ApiError
from tools.people.contacts import birthday
from tools.people.contacts.birthday import Birthday
from tools.people.contacts.contact import (
    Cards,
    Contact,
    Flaw,
    FlawKind,
    Phone,
    addresses_in,
    distinct,
    distinct_phones,
    phone_kind,
    tidy,
)
from tools.people.contacts.source import Changes, Item, NotEnabled, Origin, ToldElsewhere

# Of a thousand contacts each. An account holds at most 25,000.
MOST_PAGES = 100

_LISTING = {
    "resourceName": "people/me",
    "personFields": "names,nicknames,emailAddresses,phoneNumbers,organizations,birthdays",
    # Without this, what people write in their own profiles is mixed in.
    "sources": "READ_SOURCE_TYPE_CONTACT",
    "pageSize": 1000,
}
_NAME_PARTS = ("givenName", "middleName", "familyName", "phoneticGivenName", "phoneticFamilyName")


class GoogleContacts:
    """One source for each account whose owner has let us read its contacts."""

    def __init__(self, accounts: Callable[[], Iterable[GoogleAccount]], http: Http, url: str) -> None:
        self._accounts = accounts
        self._http = http
        self._url = url

    def sources(self) -> list["GoogleBook"]:
        found = []
        for account in self._accounts():
            connection = account.connection_id()
            if connection and CONTACTS_SCOPE in account.store.scopes():
                found.append(GoogleBook(account, connection, Api(account, self._http, "people", "v1", f"{self._url}/")))
        return found


class GoogleBook:
    poll = timedelta(hours=6)
    fresh_for = timedelta(minutes=10)

    def __init__(self, account: GoogleAccount, connection: str, api: Api) -> None:
        self.key = f"{Origin.GOOGLE}:{account.store.path.name}:{connection}"
        self.outage_name = f"contacts of {account.store.path.name}"
        self._api = api

    async def changes(self, held: Mapping[str, str]) -> AsyncIterator[Changes]:
        """All are listed each time. That is one request for most owners, and a sync token would last only a week."""
        listed: set[str] = set()
        onward: Json = {}
        for _ in range(MOST_PAGES):
            page = await self._page(onward)
            people = page.get("connections", [])
            listed.update(person["resourceName"] for person in people)
            yield Changes(await asyncio.to_thread(_changed, people, held))
            if not page.get("nextPageToken"):
                yield Changes(gone=held.keys() - listed)
                return
            onward = {"pageToken": page["nextPageToken"]}
        raise Failure(Code.UNAVAILABLE, tr("Google's list of contacts does not end."))

    async def _page(self, onward: Json) -> Json:
        try:
            return await self._api.read("people.connections.list", **_LISTING, **onward)
        except Failure as failure:
            raise _in_our_words(failure) from None


def _in_our_words(failure: Failure) -> Failure:
    """The account's own sentences speak of its mailbox."""
    if failure.retryable:
        sentence = tr("Google does not answer properly just now.")
        return Failure(failure.code, sentence, retry_after=failure.retry_after)
    if not isinstance(failure, ApiError) or failure.status == 401:
        return ToldElsewhere(failure.code, failure.message)
    if failure.reason in ("SERVICE_DISABLED", "accessNotConfigured"):
        sentence = tr(
            "To let me read your Google contacts, enable the People API in your Google Cloud project."
            " I will notice by myself. Mail works without it. See {page}",
            page=HelpPage.PEOPLE_API,
        )
        return NotEnabled(Code.DENIED, sentence)
    sentence = tr("Google does not let me read your contacts: run /connect_mail and tick the box for them.")
    return Failure(Code.DENIED, sentence)


def _changed(people: list[Json], held: Mapping[str, str]) -> dict[str, Item]:
    items = {}
    for person in people:
        tag = fingerprint(person)[:16]
        if held.get(person["resourceName"]) == tag:
            continue
        try:
            cards = _cards(person)
        except (AttributeError, KeyError, TypeError):
            cards = Cards(flaws=[Flaw(FlawKind.BROKEN)])
        items[person["resourceName"]] = Item(tag, cards)
    return items


def _cards(person: Json) -> Cards:
    left_out = []
    addresses = []
    for typed in filter(None, _values(person, "emailAddresses", "value")):
        found = addresses_in(typed)
        addresses += found
        if not found:
            left_out.append((FlawKind.ADDRESS, typed))
    born = None
    for given in _listed(person, "birthdays"):
        try:
            born = born or _birthday(given)
        except ValueError:
            left_out.append((FlawKind.BIRTHDAY, tidy(given.get("text", ""))))
    phones = [each for each in _listed(person, "phoneNumbers") if "fax" not in each.get("type", "").lower()]
    contact = Contact(
        name=next(iter(_values(person, "names", "displayName")), ""),
        nicknames=distinct(_values(person, "nicknames", "value")),
        other_names=tidy(" ".join(value for part in _NAME_PARTS for value in _values(person, "names", part))),
        addresses=distinct(addresses),
        phones=distinct_phones(Phone(tidy(p.get("value", "")), phone_kind([p.get("type", "")])) for p in phones),
        organization=next(iter(_values(person, "organizations", "name")), ""),
        birthday=born,
        google_ids=(person["resourceName"],),
    )
    if not contact.label:
        # It holds only what is not asked for, such as a postal address.
        return Cards()
    return Cards([contact], [Flaw(kind, name=contact.label, value=value) for kind, value in left_out])


def _listed(person: Json, field: str) -> list[Json]:
    """The primary one first."""
    return sorted(person.get(field, []), key=lambda each: not each.get("metadata", {}).get("primary"))


def _values(person: Json, field: str, member: str) -> list[str]:
    return [tidy(each.get(member, "")) for each in _listed(person, field)]


def _birthday(given: Json) -> Birthday | None:
    day = given.get("date", {})
    if day.get("month") and day.get("day"):
        return Birthday.of(day["month"], day["day"], day.get("year"))
    if day:
        return None
    return birthday.parse(given.get("text", ""))
