"""How mail looks to the owner. Every message here is private: a model gets a mail's id from it, and never its text."""

import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import date, datetime
from zoneinfo import ZoneInfo

from tools.core.outbox import links
from tools.core.outbox.message import (
    Button,
    Message,
    Piece,
    Span,
    Style,
    Text,
    bold,
    code,
    join,
    lines,
    link,
    tr_rich,
)
from tools.core.privacy.sealing.blanks import blanked
from tools.core.privacy.sealing.secrets import find_codes
from tools.core.text.clean import clip, clip_start, one_line
from tools.core.text.i18n import joined, ntr, tr
from tools.core.time.times import DAY, parse_until, show_brief, show_date, show_near, show_near_day, show_time
from tools.mail.content.flat import for_the_owner
from tools.mail.letter import Authentication, Person
from tools.mail.provider import Folder
from tools.mail.read import buttons
from tools.mail.read.buttons import ShownMail
from tools.mail.store import Mail, Verdict
from tools.mail.triage.rules import MailKind
from tools.people.known import Doubt, Suspicion
from tools.people.likeness import domain_of

PAGE = 3000

ITEM_SOURCE = "mail"

# With the targets of its links, which are sent but not shown.
_PAGE_AS_SENT = 9000
# A date further back than this needs its year.
_LATELY = 90 * DAY
# Of a mail that is longer than a phone's screen, this much is shown unfolded.
_SCREENFUL = 1500
_UNFOLDED = 700
_MOST_CODES = 10
_MOST_BESIDE = 3
_BESIDE_WIDTH = 160

# A summary of fewer words needs its subject.
_FEWEST_TELLING = 4

_KINDS = {MailKind.NEEDS_REPLY: "↩️ ", MailKind.IMPORTANT: "❗ "}


def not_checked(number: int) -> str:
    return ntr("Not checked yet: {n} mail. See /inbox.", "Not checked yet: {n} mails. See /inbox.", number)


def title(mail: Mail) -> str:
    return joined(" · ", [who(mail), subject_of(mail, 70)])


def sender(mail: Mail) -> str:
    """With the whole address."""
    return _flagged(mail, _blanked_sender(mail).label or tr("(no sender)"))


def name(mail: Mail) -> str:
    """For a button."""
    person = mail.head.to[0] if mail.own and mail.head.to else _blanked_sender(mail)
    return _flagged(mail, clip(person.safe_name or person.address or subject_of(mail, 20), 20))


def wanted(mail: Mail) -> str:
    """Who wants what, in one line."""
    return joined(": ", [who(mail), gist(mail)])


def gist(mail: Mail) -> str:
    subject = subject_of(mail, 70)
    if mail.verdict == Verdict.SEALED:
        return joined(" ", ["🔒", subject])
    if mail.verdict != Verdict.OPEN or not mail.summary:
        return subject
    summary = links.defused(mail.summary)
    if len(summary.split()) < _FEWEST_TELLING:
        return joined(" · ", [subject, summary])
    return summary


def why_unreadable(mail: Mail) -> str:
    # Translators: {reason} is a whole sentence on why a mail could not be read.
    return tr("{reason} Open it in your mail app.", reason=mail.shown_reason)


def show_due(due: str, now: datetime, zone: ZoneInfo) -> str:
    """`due` is an ISO date, perhaps with a time."""
    moment = parse_until(due, zone)
    if "T" in due:
        return show_near(moment, now, zone)
    return show_near_day(moment.astimezone(zone).date(), now.astimezone(zone).date())


def warning(mail: Mail) -> str | None:
    if mail.suspicion is None:
        return None
    sentences = [mail.suspicion.sentence(mail.head.sender.address)]
    if mail.suspicion.doubt != Doubt.FAILED_CHECK and mail.head.authentication == Authentication.FAIL:
        sentences.append(Suspicion(Doubt.FAILED_CHECK).sentence(mail.head.sender.address))
    return f"⚠️ {' '.join(sentences)}"


def mailbox_line(mail: Mail) -> str | None:
    if mail.among_several and mail.account:
        # Translators: which mailbox holds a mail. {mailbox} is its address.
        return tr("In {mailbox}", mailbox=mail.account)
    return None


def _flagged(mail: Mail, text: str) -> str:
    if mail.suspicion:
        return joined(" ", ["⚠️", text])
    return text


def row(number: int, mail: Mail, zone: ZoneInfo, now: datetime | None = None) -> Text:
    symbol = "🔒 " if mail.verdict == Verdict.SEALED else _KINDS.get(mail.kind, "")
    name = who(mail)
    paperclip = " 📎" if mail.head.attachments else ""
    at = mail.received_at.astimezone(zone)
    when = show_date(at) if now and now - at > _LATELY else show_brief(at, zone)
    if mail.among_several and mail.account:
        when += f" · {mail.account}"
    if mail.asleep_until:
        when += " · " + tr("💤 until {time}", time=show_brief(mail.asleep_until, zone))
    heading = join(f"{number}. {symbol}", bold(name) if mail.unread else name, f" · {when}")
    return lines(heading, subject_of(mail, 90) + paperclip)


def listing(
    title: str,
    mails: Sequence[Mail],
    zone: ZoneInfo,
    notes: Sequence[str],
    more: Sequence[Button],
    now: datetime | None = None,
) -> Message:
    """With `now`, old mail shows its year."""
    rows = (row(number, mail, zone, now) for number, mail in enumerate(mails, 1))
    text = lines(bold(title), *rows, *(f"⚠️ {note}" for note in notes), between="\n\n")
    return Message(text, [*buttons.numbered(mails), more], [mail.id for mail in mails], private=True)


def sealed(number: int, mail: Mail, zone: ZoneInfo) -> tuple[Text, list[str]]:
    """Its entry and its codes. They come first in the entry, since they can be far down the mail."""
    head = mail.head
    text = mail.letter.text
    whole = f"{head.subject}\n\n{text}"
    prose = links.without_links(whole)
    codes = list(dict.fromkeys([*find_codes(whole), *(each for each in mail.blanks if each in prose)]))[:_MOST_CODES]
    entry = lines(
        join(f"{number}. 🔒 ", bold(sender(mail)), f" · {show_brief(mail.received_at, zone)}"),
        clip(head.subject, 200),
        mailbox_line(mail),
        lines(*map(code, codes), between="  ") or None,
        body(_opening(text, 600, _PAGE_AS_SENT // 3).strip()) or None,
    )
    return entry, codes


def notice(shown: ShownMail, *, is_vip: bool) -> Message:
    mail = shown.mail
    if mail.head.authentication == Authentication.PASS:
        who = join(bold(sender(mail)))
    else:
        who = tr_rich("<b>{sender}</b> (not verified)", sender=sender(mail))
    rows: list[Piece | None] = [join("⭐ " if is_vip else "❗ ", who), subject_of(mail, 200)]
    if mail.verdict == Verdict.OPEN:
        rows += [mail.shown_reason, _deadline(mail)]
    rows.append(mailbox_line(mail))
    return Message(lines(*rows), buttons.under_notice(shown), [mail.id], private=True)


def opened(shown: ShownMail, state: str | None, zone: ZoneInfo) -> Message:
    """One page of a mail, with its buttons. `state` says why the model cannot read it."""
    mail = shown.mail
    written = for_the_owner(mail.letter.text)
    pages = _pages("\n\n".join(filter(None, (written, for_the_owner(mail.letter.history)))))
    page = min(shown.page, len(pages) - 1)
    if page == 0:
        text = _heading(mail, state, zone)
    else:
        subject = clip(mail.head.subject, 60)
        text = tr_rich(
            "<b>{subject}</b> ({page} of {pages})", subject=subject, page=str(page + 1), pages=str(len(pages))
        )
    if words := pages[page].strip():
        own = len(written) - sum(map(len, pages[:page])) - pages[page].index(words)
        quoted = _folding(words, own, is_first=page == 0, clickable=mail.folder != Folder.SPAM)
        text = lines(text, quoted, between="\n\n")
    text = lines(text, beside(shown.beside, zone), between="\n\n")
    return Message(text, buttons.under_mail(shown, goes_on=page + 1 < len(pages)), [mail.id], private=True)


def _folding(page: str, own: int, *, is_first: bool, clickable: bool) -> Text:
    """A page whose first `own` characters are the sender's own. Quoted history is folded, as is a long mail's rest."""
    fold = own
    if is_first and own > _SCREENFUL and (line_end := page.find("\n", _UNFOLDED, _SCREENFUL)) > 0:
        fold = line_end
    rest = page[fold:].lstrip("\r\n")
    if fold <= 0 or not rest:
        return body(page, clickable=clickable)
    gap = page[fold : len(page) - len(rest)]
    return join(body(page[:fold], clickable=clickable), gap, body(rest, clickable=clickable, style=Style.FOLDED))


def beside(others: Sequence[Mail], zone: ZoneInfo) -> Text | None:
    """Names what Archive and Snooze take along."""
    if not others:
        return None
    rows: list[Piece] = []
    for mail in others[:_MOST_BESIDE]:
        words = one_line(links.without_links(mail.letter.text[:2000]), _BESIDE_WIDTH)
        if mail.verdict == Verdict.SEALED or not words:
            words = gist(mail)
        rows += [show_brief(mail.received_at, zone), body(words)]
    if len(others) > _MOST_BESIDE:
        rows.append(tr("And {number} more.", number=len(others) - _MOST_BESIDE))
    return lines(tr("Also from them in this thread:"), *rows)


def _heading(mail: Mail, state: str | None, zone: ZoneInfo) -> Text:
    head = mail.head
    rows = [tr("From: {people}", people=sender(mail))]
    if head.to:
        rows.append(tr("To: {people}", people=clip(", ".join(each.label for each in head.to), 300)))
    if head.cc:
        rows.append(tr("Cc: {people}", people=clip(", ".join(each.label for each in head.cc), 300)))
    rows.append(show_time(mail.received_at, zone))
    if mail.asleep_until:
        rows.append(tr("💤 Snoozed until {time}", time=show_brief(mail.asleep_until, zone)))
    return lines(bold(head.subject or tr("(no subject)")), *rows, mailbox_line(mail), warning(mail), state)


def body(text: str, *, clickable: bool = True, style: Style = Style.QUOTE) -> Text:
    """Quoted, so that it cannot pass for our own words. A long link shows only where it really leads."""
    pieces: list[Piece] = []
    position = 0
    for start, end in links.find(text):
        url = text[start:end]
        if "://" in url:
            label = _label(url)
            pieces += [text[position:start], link(url, label) if links.host(url) and clickable else code(label)]
            position = end
    return tuple(Span(s.text, (*s.styles, style), s.url) for s in join(*pieces, text[position:]))


def _label(url: str) -> str:
    if len(url) <= 60 and url.isascii():
        return url
    return f"{links.host(url) or url[:40]}/…"


def _opening(text: str, shown: int, sent: int) -> str:
    """A link counts as long as it is shown. The cut is between words, so that no link or code is cut in two."""
    length = shown
    for start, end in links.find(text[: sent + 4000]):
        if start < length and "://" in (url := text[start:end]):
            length += len(url) - len(_label(url))
    length = min(length, sent)
    rest = re.match(r"\S*", text[length : length + 4000])
    return text[: length + len(rest[0] if rest else "")]


def _pages(text: str) -> list[str]:
    pages = []
    position = 0
    while position < len(text):
        pages.append(_opening(text[position : position + _PAGE_AS_SENT + 4000], PAGE, _PAGE_AS_SENT))
        position += len(pages[-1])
    return pages or [""]


def who(mail: Mail) -> str:
    if mail.own and mail.head.to:
        # Translators: stands in place of the sender, for a mail that the owner sent.
        return tr("To {person}", person=short(mail.head.to[0]))
    person = _blanked_sender(mail)
    if mail.trusted and person.safe_name:
        return person.safe_name
    return _flagged(mail, short(person))


def _blanked_sender(mail: Mail) -> Person:
    return replace(mail.head.sender, name=blanked(mail.head.sender.name, mail.blanks))


def short(person: Person) -> str:
    """The name with the address's domain, since a name alone can be anyone's."""
    if person.safe_name and person.address:
        domain = clip_start(domain_of(person.address), 40)
        return f"{clip(person.safe_name, 30)} (@{links.defused(domain)})"
    return person.label or tr("(no sender)")


def subject_of(mail: Mail, limit: int) -> str:
    """Lists stay in the chat, and a sealed mail's subject often is the code."""
    subject = blanked(mail.head.subject, mail.blanks)
    if mail.verdict == Verdict.SEALED:
        subject = re.sub(r"[\w-]*\d[\w-]*", "•••", subject)
    return clip(subject or tr("(no subject)"), limit)


def _deadline(mail: Mail) -> str | None:
    if mail.deadline is None:
        return None
    day, _, time = mail.deadline.partition("T")
    return tr("Due: {when}", when=f"{show_date(date.fromisoformat(day))} {time}".strip())
