"""Whether a mail reports that another did not arrive."""

import re

from tools.core.text.clean import is_address
from tools.mail.content.layout import Layout
from tools.mail.content.parts import Headers
from tools.mail.letter import Bounce, Person

MOST_RECIPIENTS = 50
# Reports, and the head of the returned mail, are near the top of their parts.
_READ = 50_000

_RECIPIENT = re.compile(r"(?im)^(?:final|original)-recipient:[^;\n]{0,20};[ \t]*<?([^\s<>]{3,254})")
_FAILED = re.compile(r"(?im)^action:[ \t]*failed")
_STATUS = re.compile(r"(?<![\d.])[45]\.\d\.\d{1,3}(?![\d.]\d)")
_MESSAGE_ID = re.compile(r"(?im)^message-id:\s{0,20}(<[!-;=?-~]{1,500}>)")
_NAMED = re.compile(r"(?m)^[ \t]*<([^\s<>]{3,254})>:")
_REPORTS = ("message/delivery-status", "message/global-delivery-status")
_RETURNED = ("message/rfc822", "message/global", "text/rfc822-headers", "message/global-headers")


def read(headers: Headers, sender: Person, layout: Layout) -> Bounce | None:
    """A report of a delay or of a delivery is none."""
    parts = [*layout.shown, *layout.alternatives, *layout.files]
    reports = [part.text[:_READ] for part in parts if part.media_type in _REPORTS]
    is_daemon = sender.address.partition("@")[0] in ("mailer-daemon", "postmaster")
    if not (reports or is_daemon or "x-failed-recipients" in headers):
        return None

    text = "\n".join(part.text[:_READ] for part in layout.plain[:3])
    if reports:
        blocks = [block for block in re.split(r"\r?\n\r?\n", reports[0]) if _FAILED.search(block)]
        named = [address for block in blocks for address in _RECIPIENT.findall(block)]
        text = "\n".join(blocks)
    elif "x-failed-recipients" in headers:
        named = headers["x-failed-recipients"][0].replace(",", " ").split()
    else:
        # qmail and Yahoo name each address on a line of its own.
        named = _NAMED.findall(text)
    recipients = tuple(dict.fromkeys(address.lower() for address in named if is_address(address)))
    if not recipients:
        return None

    status = _STATUS.search(text)
    returned = _MESSAGE_ID.search(next((part.text[:_READ] for part in parts if part.media_type in _RETURNED), text))
    return Bounce(recipients[:MOST_RECIPIENTS], status[0] if status else "", returned[1] if returned else None)
