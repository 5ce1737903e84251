"""An approved mail as bytes. This blocks, since attachments can be large."""

import html
import re
from collections.abc import Sequence
from datetime import datetime
from email import policy
from email.header import Header
from email.message import EmailMessage
from email.utils import format_datetime, formataddr

from tools.core.outbox.message import File
from tools.mail.letter import MARKER_HEADER, Person
from tools.mail.provider import Outgoing
from tools.mail.write.draft import Draft, Quote

_FOLD = "\r\n "
_QUOTE_STYLE = "margin:0 0 0 .8ex;border-left:1px solid #ccc;padding-left:1ex"
_POLICY = policy.SMTP.clone(cte_type="7bit")


def outgoing(draft: Draft, files: Sequence[File], marker: str, date: datetime) -> Outgoing:
    references = draft.answered.references if draft.answered else ()
    # Not through `EmailMessage`, which decodes the encoded words in a value, and could so send what no card showed.
    plain = re.fullmatch(r"[!-~]{1,76}(?: [!-~]{1,76})*", draft.subject) and "=?" not in draft.subject
    headers = {
        "From": _people([draft.sender]),
        "To": _people(draft.to) or "undisclosed-recipients:;",
        "Cc": _people(draft.cc),
        "Subject": Header(draft.subject, "ascii" if plain else "utf-8", header_name="Subject").encode(linesep="\r\n"),
        "Date": format_datetime(date),
        "Message-ID": f"<{marker}@{draft.sender.address.rpartition('@')[2]}>",
        "In-Reply-To": "".join(references[-1:]),
        "References": _FOLD.join(references),
        MARKER_HEADER: marker,
    }
    head = "".join(f"{name}: {value}\r\n" for name, value in headers.items() if value)
    thread = draft.answered.provider_thread if draft.answered else None
    blind = [person.address for person in draft.bcc]
    return Outgoing(
        head.encode() + _content(draft, files), draft.sender.address, draft.recipients, marker, thread, blind
    )


def _people(people: Sequence[Person]) -> str:
    # `formataddr` refuses an address with letters outside ASCII, so it only gets the name.
    named = (formataddr((p.name, "@")).removesuffix("<@>") + f"<{p.address}>" if p.name else p.address for p in people)
    return f",{_FOLD}".join(named)


def _plain(body: str, quote: Quote | None) -> str:
    if quote is None:
        return body
    quoted = "\n".join(f"> {line}".rstrip() for line in quote.text.split("\n"))
    return f"{body}\n\n{quote.attribution}\n{quoted}"


def _html(body: str, quote: Quote | None) -> str:
    """The same words, with no link, picture or hidden text. Gmail wraps a draft that has only plain text."""
    if quote is None:
        return _block(body)
    above = _block(f"{body}\n\n{quote.attribution}")
    return f'{above}<blockquote type="cite" style="{_QUOTE_STYLE}">{_block(quote.text)}</blockquote>'


def _block(text: str) -> str:
    lines = "<br>".join(html.escape(line, quote=False) for line in text.split("\n"))
    return f'<div dir="auto" style="white-space:pre-wrap">{lines}</div>'


def _content(draft: Draft, files: Sequence[File]) -> bytes:
    message = EmailMessage(_POLICY)
    message.set_content(_plain(draft.body, draft.quote))
    # A list's server reads a request to unsubscribe, and may take only plain text.
    if not draft.unsubscribes:
        message.add_alternative(_html(draft.body, draft.quote), subtype="html")
    for file in files:
        # Neither kind of container may be in base64, which alone keeps a file's bytes as they are.
        kind = re.fullmatch(r"(?a)(?!message/|multipart/)([\w.+-]+)/([\w.+-]+)(?:; charset=([\w-]+))?", file.media_type)
        main, sub, charset = kind.groups() if kind else ("application", "octet-stream", None)
        parameters = {"charset": charset.replace("_", "-")} if charset else {}
        message.add_attachment(file.content, main, sub, filename=file.name, params=parameters)
    return message.as_bytes()
