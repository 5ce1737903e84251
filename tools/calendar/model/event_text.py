"""An event's text as it is kept: cleaned and capped, whichever provider it came from."""

import re
from collections.abc import Iterable
from typing import TypedDict

from tools.calendar.model.events import HIDDEN_DESCRIPTION, HIDDEN_TITLE, LONGEST_DESCRIPTION, LONGEST_TITLE, Event
from tools.core.outbox import links
from tools.core.privacy.sealing.secrets import holds_secret
from tools.core.text.clean import clean, clip, one_line
from tools.core.text.i18n import in_quotes, joined

LONGEST_LINK = 2000
# In a description only these count as a way to join: it may hold any number of other links.
_MEETING_HOSTS = (
    "zoom.us",
    "meet.google.com",
    "teams.microsoft.com",
    "teams.live.com",
    "webex.com",
    "meet.jit.si",
    "whereby.com",
)

_MEETING_ENDINGS = tuple(f".{host}" for host in _MEETING_HOSTS)


class Texts(TypedDict):
    title: str
    location: str
    description: str
    tidied: bool
    join_link: str


def texts(title: str, location: str, description: str, conference: Iterable[str]) -> Texts:
    given = title, location, description
    title = one_line(title, LONGEST_TITLE)
    location = one_line(location, LONGEST_TITLE)
    description = clip(clean(description).strip(), LONGEST_DESCRIPTION)
    named = [url for text in (*conference, given[1]) for url in _secure_links(text)]
    mentioned = [url for url in _secure_links(description) if f".{links.host(url)}".endswith(_MEETING_ENDINGS)]
    return Texts(
        title=title,
        location=location,
        tidied=given != (title, location, description),
        description=description,
        join_link=next(iter(named + mentioned), ""),
    )


def without_secrets(event: Event) -> Event:
    """An invitation's mail is sealed for a login code or link, and its copy in the calendar must not give that away."""
    if not (event.outside and holds_secret(f"{event.title}\n\n{event.location}\n\n{event.description}")):
        return event
    # The title may hold the value for words in the description.
    title = re.sub(r"[\w-]*\d[\w-]*", "•••", links.without_links(event.title))
    if holds_secret(title):
        title = HIDDEN_TITLE
    kept = {"title": title, "description": HIDDEN_DESCRIPTION, "tidied": True}
    if holds_secret(f"{event.title}\n\n{event.location}") or re.search(r"\d{4}|://", event.location):
        kept["location"] = ""
    if holds_secret(event.join_link) or not f".{links.host(event.join_link)}".endswith(_MEETING_ENDINGS):
        kept["join_link"] = ""
    return event.model_copy(update=kept)


def about_event(title: str, sentence: str) -> str:
    return joined(": ", [in_quotes(one_line(title, 60)), sentence])


def _secure_links(text: str) -> list[str]:
    if "https://" not in text:
        return []
    text = clean(text[:LONGEST_DESCRIPTION])
    found = (text[start:end] for start, end in links.find(text))
    return [url for url in found if url.startswith("https://") and links.host(url) and len(url) <= LONGEST_LINK]
