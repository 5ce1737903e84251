"""What a mail's headers say."""

import re
from collections.abc import Iterable
from urllib.parse import unquote

from tools.core.text.clean import clean, is_address, one_line
from tools.mail.content.authentication import verdict
from tools.mail.content.parts import MAX_HEADER_CHARACTERS, Headers
from tools.mail.content.syntax import decoded, people
from tools.mail.letter import MARKER_HEADER, Attachment, Head, Person

MAX_REFERENCES = 40
MAX_UNSUBSCRIBE_ADDRESSES = 10
MAX_DELIVERIES = 10

_DELIVERY = ("x-original-to", "x-delivered-to", "envelope-to", "delivered-to")
# Where lists name the author when they rewrite From, surest first.
_AUTHOR = ("x-original-from", "author", "reply-to", "x-original-sender", "x-mailfrom")
_ID = re.compile(r"<[!-;=?-~]{1,500}>")
_ANGLED = re.compile(r"<([^<>]{1,4000})>")


def read(headers: Headers, authority: str | None, attachments: tuple[Attachment, ...] = ()) -> Head:
    def first(name: str) -> str:
        return headers.get(name, [""])[0]

    def everyone(name: str) -> tuple[Person, ...]:
        if name not in headers:
            return ()
        return people(", ".join(headers[name])[:MAX_HEADER_CHARACTERS])

    precedence = first("precedence").lower()
    unsubscribe = _addresses(first("list-unsubscribe"))
    sender = next(iter(everyone("from")), Person(""))
    list_address = _mailbox(_addresses(first("list-post")))
    posted_by = None
    if sender.address == list_address:
        named = (person for name in _AUTHOR for person in everyone(name))
        posted_by = next((each for each in named if is_address(each.address) and each.address != list_address), None)
    # A list's server notes a delivery to the list itself.
    deliveries = (person.address for name in _DELIVERY for person in everyone(name) if person.address != list_address)
    return Head(
        sender=sender,
        to=everyone("to"),
        cc=everyone("cc"),
        reply_to=everyone("reply-to"),
        subject=one_line(decoded(first("subject"))),
        message_id=_message_id(first("message-id")),
        references=_references(f"{first('references')} {first('in-reply-to')}"),
        authentication=verdict(headers, authority),
        bulk="list-id" in headers or "list-unsubscribe" in headers or precedence in ("bulk", "list"),
        automatic=(
            re.match(r"no\b|$", first("auto-submitted"), re.IGNORECASE) is None
            or precedence == "auto_reply"
            or first("return-path") == "<>"
            or first("content-type").lower().startswith("multipart/report")
            or not headers.keys().isdisjoint(("x-autoreply", "x-autorespond", "x-failed-recipients"))
        ),
        list_address=list_address,
        unsubscribe=unsubscribe,
        one_click=(
            first("list-unsubscribe-post").lower() == "list-unsubscribe=one-click"
            and any(address.lower().startswith("https:") for address in unsubscribe)
        ),
        marker=one_line(first(MARKER_HEADER.lower()), 200) or None,
        attachments=attachments,
        delivered_to=tuple(dict.fromkeys(filter(is_address, deliveries)))[:MAX_DELIVERIES],
        posted_by=posted_by,
    )


def heading(headers: Headers, files: Iterable[str]) -> dict[str, str]:
    """The labelled lines that stand above a mail when it is shown whole."""
    top = read(headers, None)
    fields = {
        "From": str(top.sender),
        "To": ", ".join(map(str, top.to)),
        "Cc": ", ".join(map(str, top.cc)),
        "Subject": top.subject,
        "Date": one_line(headers.get("date", [""])[0], 100),
        "Attached": ", ".join(files),
    }
    return {label: value for label, value in fields.items() if value}


def _message_id(value: str) -> str | None:
    found = _ID.search(value) or _ID.fullmatch(f"<{value}>")
    return found[0] if found else None


def _references(value: str) -> tuple[str, ...]:
    ids = tuple(dict.fromkeys(_ID.findall(value)))
    if len(ids) <= MAX_REFERENCES:
        return ids
    return ids[:1] + ids[1 - MAX_REFERENCES :]


def _addresses(value: str) -> tuple[str, ...]:
    found = ("".join(address.split()) for address in _ANGLED.findall(clean(decoded(value))))
    usable = (address for address in found if address.lower().startswith(("https://", "http://", "mailto:")))
    return tuple(usable)[:MAX_UNSUBSCRIBE_ADDRESSES]


def _mailbox(addresses: tuple[str, ...]) -> str | None:
    boxes = (unquote(each[7:].partition("?")[0]).lower() for each in addresses if each.lower().startswith("mailto:"))
    return next(filter(is_address, boxes), None)
