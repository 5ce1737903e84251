"""An event's text as it is kept: cleaned and capped, whichever provider it came from."""

from collections.abc import Iterable
from typing import TypedDict

from tools.calendar.model.events import LONGEST_DESCRIPTION, LONGEST_TITLE
from tools.core.outbox import links
from tools.core.text.clean import clean, clip, one_line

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
    mentioned = [
        url
        for url in _secure_links(description)
        if f".{links.host(url)}".endswith(tuple(f".{h}" for h in _MEETING_HOSTS))
    ]
    return Texts(
        title=title,
        location=location,
        tidied=given != (title, location, description),
        description=description,
        join_link=next(iter(named + mentioned), ""),
    )


def _secure_links(text: str) -> list[str]:
    if "https://" not in text:
        return []
    text = clean(text[:LONGEST_DESCRIPTION])
    found = (text[start:end] for start, end in links.find(text))
    return [url for url in found if url.startswith("https://") and links.host(url) and len(url) <= LONGEST_LINK]
