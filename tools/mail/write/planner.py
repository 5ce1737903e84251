"""From what a model asks for to a whole mail. Code sets the recipients, the subject of a reply and the threading."""

import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

from pydantic import Field

from tools.core.errors import invalid
from tools.core.outbox.message import unmarked
from tools.core.storage.db import Reader
from tools.core.storage.preferences import Preference
from tools.core.text.clean import clip, one_line
from tools.core.text.i18n import deferred, english, ntr, tr
from tools.core.text.typed import is_one_of
from tools.core.time.times import parse_time, show_time, to_instant
from tools.core.tool import Context, WriteArguments
from tools.mail import identities, people
from tools.mail.content import history
from tools.mail.identities import SendingAddress
from tools.mail.letter import Authentication, Head, Person
from tools.mail.store import Mail
from tools.mail.write import addresses, from_line, quote
from tools.mail.write.draft import MOST_FILES, Draft, Enclosed, Parent
from tools.people.owner import OwnAddresses

LONGEST_BODY = 50_000
LONGEST_SIGNATURE = 1000
# A longer mail is forwarded as a file, since the card would have to show all of it.
LONGEST_INLINE = 20_000
FURTHEST = timedelta(days=366)
# RFC 5537's advice for a long thread: the first, and the most recent.
_MOST_REFERENCES = 20
_MARKDOWN_LINK = re.compile(r"!?\[([^\[\]\n]{0,500})\]\(\s*<?((?:[^\s()<>]|\([^\s()]*\)){1,8000})>?\s*\)")


class ComposeArguments(WriteArguments):
    body: str = Field(max_length=LONGEST_BODY)
    to: list[str] = Field([], max_length=200)
    cc: list[str] = Field([], max_length=200)
    bcc: list[str] = Field([], max_length=200)
    sender: str = Field("", alias="from", max_length=300)
    subject: str = Field("", max_length=500)
    reply_to: str | None = None
    forward: str | None = None
    reply_all: bool = False
    attach: list[str] = Field([], max_length=MOST_FILES, description="File or note ids. <mail id>.2 is its second file")
    send_at: str | None = None


def plain_text(text: str) -> str:
    """As a card can show it, so that nothing leaves which the owner did not see."""
    return unmarked("\n".join(text.splitlines())).strip()


def _signature(typed: str) -> str:
    if len(typed) > LONGEST_SIGNATURE:
        raise invalid(
            ntr(
                "A signature can have at most {n:,} character.",
                "A signature can have at most {n:,} characters.",
                LONGEST_SIGNATURE,
            )
        )
    if is_one_of(typed, tr("none"), tr("off")):
        return ""
    return plain_text(typed)


SIGNATURE = Preference(
    name="signature",
    label=deferred("Mail signature"),
    default="",
    stored_as=str,
    parse=_signature,
    show=lambda text: text or tr("none"),
    suggestions=["none"],
)


async def compose(
    db: Reader, sender: SendingAddress, arguments: ComposeArguments, about: Mail | None, context: Context
) -> Draft:
    """`about` is the mail that is answered or forwarded."""
    text = _text(arguments.body)
    stated = addresses.header_text(arguments.subject, "subject")

    signature = await SIGNATURE.get(db)
    is_reply = bool(arguments.reply_to)
    parent = await _parent(db, about) if about else None
    to, cc, bcc = await _recipients(db, arguments, about, parent)
    draft = Draft(
        sender=Person(sender.address),
        to=to,
        cc=cc,
        bcc=bcc,
        subject=_subject(about, stated, is_reply=is_reply),
        body=text if text.endswith(signature) else f"{text}\n\n{signature}",
        written="\n\n".join([*arguments.to, *arguments.cc, *arguments.bcc, "" if is_reply else stated, text]),
        quote=quote.of(about, context.zone) if about and is_reply else None,
        parent=parent,
        send_at=_send_time(arguments.send_at, context),
    )
    draft = await from_line.leaving_from(db, draft, sender)
    if about and not is_reply:
        return _forwarding(draft, about, context.zone)
    if arguments.reply_all:
        return to_all(draft)
    return draft


def _text(body: str) -> str:
    """Without the fences that a model may copy along, and with its Markdown links spelled out."""
    text = _MARKDOWN_LINK.sub(_spelled_out, plain_text(re.sub(r"</?outside>", "", body)))
    if not text:
        raise invalid(tr("It had no text."), hint="body must not be empty.")
    return text


def _spelled_out(link: re.Match[str]) -> str:
    label, url = link.groups()
    if label in ("", url):
        return str(url)
    return f"{label} ({url})"


async def _recipients(
    db: Reader, arguments: ComposeArguments, about: Mail | None, parent: Parent | None
) -> list[tuple[Person, ...]]:
    """To, Cc and Bcc, each person once."""
    to = [await _named(db, addresses.parse(each, "to"), parent) for each in arguments.to]
    cc = [await _named(db, addresses.parse(each, "cc"), parent) for each in arguments.cc]
    bcc = [await _named(db, addresses.parse(each, "bcc"), parent) for each in arguments.bcc]
    if about and parent and arguments.reply_to and not to:
        to = list(await _answer_goes_to(db, about, parent))
    chosen = addresses.distinct(to)
    # A new mail may go to a circle of people who do not see each other.
    if not chosen and (arguments.reply_to or not bcc):
        hint = "Give to: there is no address to send this to."
        raise invalid(tr("There is no address to send it to."), hint=hint)
    in_cc = addresses.distinct(cc, [person.address for person in chosen])
    return [chosen, in_cc, addresses.distinct(bcc, [person.address for person in (*chosen, *in_cc)])]


def to_all(draft: Draft) -> Draft:
    return draft.model_copy(update={"cc": (*draft.cc, *draft.left_out)})


def to_reply_to(draft: Draft) -> Draft:
    assert draft.parent is not None
    return _in_place_of_the_sender(draft, draft.parent, draft.parent.reply_to)


def to_list(draft: Draft) -> Draft:
    """In place of the author, who reads the list."""
    assert draft.parent is not None and draft.parent.list_address is not None
    return _in_place_of_the_sender(draft, draft.parent, [Person(draft.parent.list_address)])


def _in_place_of_the_sender(draft: Draft, parent: Parent, others: Sequence[Person]) -> Draft:
    kept = (person for person in draft.to if person.address != parent.sender.address)
    to = addresses.distinct([*others, *kept])
    in_to = [person.address for person in to]
    others_left = {"cc": addresses.distinct(draft.cc, in_to), "bcc": addresses.distinct(draft.bcc, in_to)}
    return draft.model_copy(update={"to": to, **others_left})


async def _parent(db: Reader, mail: Mail) -> Parent:
    head = mail.head
    ids = [each for each in (*head.references, head.message_id) if each and re.fullmatch(r"<[!-;=?-~]{1,900}>", each)]
    known = await identities.own_addresses(db)
    own = OwnAddresses(known)
    forged = not mail.own and head.authentication == Authentication.FAIL
    author = head.sender if mail.own or forged else _author(head, own)
    not_for_replies = [head.sender.address, author.address, head.list_address or ""]
    written_to = [person.address for person in (*head.to, *head.cc) if person.address in own]
    usable = OwnAddresses(each.address for each in await identities.senders(db))
    is_usable = mail.own or not written_to or any(address in usable for address in written_to)
    return Parent(
        id=mail.id,
        references=(*ids[:1], *ids[1:][1 - _MOST_REFERENCES :]),
        newest=await db.value("SELECT max(key) FROM mail WHERE thread = ?", mail.thread),
        people=addresses.distinct((author, *head.to, *head.cc), OwnAddresses([*known, *head.delivered_to])),
        reply_to=() if mail.own else addresses.distinct(head.reply_to, not_for_replies),
        sender=addresses.sendable(author) or Person(""),
        relayed_by="" if author == head.sender else head.sender.address,
        list_address=head.list_address if addresses.sendable(Person(head.list_address or "")) else None,
        unusable_address="" if is_usable else written_to[0],
        forged=forged,
    )


def _author(head: Head, own: OwnAddresses) -> Person:
    """A contact form writes from the owner's own address, and names its visitor in Reply-To."""
    if head.sender.address in own and not head.list_address:
        return next((person for person in head.reply_to if person.address not in own), head.sender)
    return head.author


async def _answer_goes_to(db: Reader, mail: Mail, parent: Parent) -> Sequence[Person]:
    """Where the owner's own mail went, which also holds for a copy of it that came in."""
    if mail.own:
        return mail.head.to
    own = OwnAddresses(await identities.own_addresses(db))
    if parent.sender.address in own:
        return addresses.distinct(mail.head.to, own) or [parent.sender]
    return [parent.sender]


async def _named(db: Reader, person: Person, parent: Parent | None) -> Person:
    in_thread = (each.name for each in (parent.people if parent else ()) if each.address == person.address)
    return replace(person, name=person.name or next(in_thread, "") or await people.name_of(db, person.address))


def _subject(about: Mail | None, stated: str, *, is_reply: bool) -> str:
    if about is None or (stated and not is_reply):
        return unmarked(stated)
    subject = one_line(unmarked(about.head.subject), 500)
    if history.is_marked(subject, as_reply=is_reply):
        return subject
    prefix = "Re" if is_reply else "Fwd"
    return f"{prefix}: {subject}".strip()


def _forwarding(draft: Draft, mail: Mail, zone: ZoneInfo) -> Draft:
    """What it adds is English, since its recipients need not speak the owner's language."""
    head = mail.head
    text = "\n\n".join(filter(None, (mail.letter.text, mail.letter.history)))
    files = [
        Enclosed(name=file_name(each.name), size=each.size, media_type=each.media_type, index=index)
        for index, each in enumerate(head.attachments)
    ]
    if len(text) > LONGEST_INLINE:
        size = len(text) + sum(each.size for each in files)
        inside = "".join(f"\n- {each.name}" for each in files)
        text = "The whole mail is attached."
        if files:
            text += f" It holds these files:{inside}"
        files = [Enclosed(name="forwarded.eml", size=size, media_type="message/rfc822")]
    facts = {
        "From": str(head.sender),
        "Date": english(show_time(mail.received_at, zone)),
        "Subject": head.subject,
        "To": clip(", ".join(map(str, head.to)), 1000),
        "Cc": clip(", ".join(map(str, head.cc)), 1000),
    }
    heading = "\n".join(f"{name}: {value}" for name, value in facts.items() if value)
    body = plain_text(f"{draft.body}\n\n---------- Forwarded message ----------\n{heading}\n\n{text}")
    return draft.model_copy(update={"forward": True, "body": body, "files": tuple(files)})


def file_name(name: str) -> str:
    """A mail app would decode `=?`, and show another name than the card did."""
    return one_line(unmarked(name), 200).replace("=?", "=_") or "attachment"


def _send_time(given: str | None, context: Context) -> datetime | None:
    if not given:
        return None
    moment = to_instant(parse_time(given, "send_at"), context.zone_for(None, given, "send_at"))
    if not context.now < moment <= context.now + FURTHEST:
        hint = "send_at must be in the future, and within a year."
        raise invalid(tr("Its time must be in the future, and within a year."), hint=hint)
    return moment
