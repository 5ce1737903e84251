"""How mail looks to the owner. Every message here is private: a model gets a mail's id from it, and never its text."""

import re
from collections.abc import Sequence
from datetime import date, datetime
from zoneinfo import ZoneInfo

from tools.core.outbox import links
from tools.core.outbox.message import Button, Message, Piece, Span, Style, Text, bold, code, in_rows, join, lines, link
from tools.core.privacy.sealing.secrets import find_codes
from tools.core.text.clean import clip, one_line
from tools.core.time.times import DAY, show_brief, show_date, show_time
from tools.mail.letter import Authentication, Person
from tools.mail.provider import Folder
from tools.mail.store import Mail, Verdict
from tools.mail.triage.rules import MailKind
from tools.mail.triage.senders import SenderRule

READ = "mail.read"
ORIGINAL = "mail.original"
ATTACHMENT = "mail.attachment"
DECIDE = "mail.decide"
RULE = "mail.rule"
NOT_SPAM = "mail.not_spam"

PAGE = 3000
# With the targets of its links, which are sent but not shown.
_PAGE_AS_SENT = 9000
# A date further back than this needs its year.
_LATELY = 90 * DAY
MOST_FILE_BUTTONS = 30
_MOST_CODES = 10
_KINDS = {MailKind.NEEDS_REPLY: "↩️ ", MailKind.IMPORTANT: "❗ "}
_WARNINGS = {Authentication.FAIL: "⚠️ The sender failed the check, so the address may be forged."}


def title(mail: Mail) -> str:
    return f"{_who(mail)} · {_subject(mail, 70)}"


def row(number: int, mail: Mail, zone: ZoneInfo, now: datetime | None = None) -> Text:
    symbol = "🔒 " if mail.verdict == Verdict.SEALED else _KINDS.get(mail.kind, "")
    who, paperclip = _who(mail), " 📎" if mail.head.attachments else ""
    at = mail.received_at.astimezone(zone)
    when = show_date(at) if now and now - at > _LATELY else show_brief(at, zone)
    heading = join(f"{number}. {symbol}", bold(who) if mail.unread else who, f" · {when}")
    return lines(heading, _subject(mail, 90) + paperclip)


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
    return Message(text, [*read_buttons(mails), more], [mail.id for mail in mails], private=True)


def sealed(number: int, mail: Mail, zone: ZoneInfo) -> Text:
    """Its codes come first, where a tap copies them, since they can be far down the mail."""
    head, text = mail.head, mail.letter.text
    codes = list(dict.fromkeys(find_codes(f"{head.subject}\n\n{text}")))[:_MOST_CODES]
    return lines(
        join(f"{number}. 🔒 ", bold(clip(str(head.sender), 100)), f" · {show_brief(mail.received_at, zone)}"),
        clip(head.subject, 200),
        lines(*map(code, codes), between="  ") or None,
        body(_opening(text, 600, _PAGE_AS_SENT // 3).strip()) or None,
    )


def read_buttons(mails: Sequence[Mail]) -> list[list[Button]]:
    return in_rows((Button(f"Read {n}", READ, {"id": mail.id}) for n, mail in enumerate(mails, 1)), 4)


def notice(mail: Mail, rule: SenderRule | None, zone: ZoneInfo, *, is_vip: bool) -> Message:
    is_open, unverified = mail.verdict == Verdict.OPEN, mail.head.authentication != Authentication.PASS
    text = lines(
        join("⭐ " if is_vip else "❗ ", bold(one_line(str(mail.head.sender), 120)), " (not verified)" * unverified),
        _subject(mail, 200),
        mail.reason if is_open else None,
        _deadline(mail) if is_open else None,
    )
    return Message(text, [[Button("Read", READ, {"id": mail.id}), *_rule_buttons(mail, rule)]], [mail.id], private=True)


def opened(
    mail: Mail, page: int, state: str | None, rule: SenderRule | None, zone: ZoneInfo, *, withheld: bool
) -> Message:
    """`state` says why the model cannot read it."""
    head, is_spam = mail.head, mail.folder == Folder.SPAM
    pages = _pages("\n\n".join(filter(None, (mail.letter.text, mail.letter.history))))
    page = min(page, len(pages) - 1)
    heading = lines(
        bold(head.subject or "(no subject)"),
        f"From: {str(head.sender) or '(no sender)'}",
        *(f"{label}: {clip(', '.join(map(str, to)), 300)}" for label, to in (("To", head.to), ("Cc", head.cc)) if to),
        show_time(mail.received_at, zone),
        _WARNINGS.get(head.authentication),
        state,
    )
    about = {"id": mail.id}
    onward = [Button("Read on", READ, {**about, "page": page + 1})] if page + 1 < len(pages) else []
    files = (
        Button(f"📎 {n + 1}. {clip(each.name, 36)}", ATTACHMENT, {**about, "index": n})
        for n, each in enumerate(head.attachments[:MOST_FILE_BUTTONS])
    )
    if is_spam:
        choices = [Button("Not spam", NOT_SPAM, about, once=True)]
    elif mail.verdict == Verdict.SKIPPED:
        choices = []
    else:
        label, verdict = ("Unseal", Verdict.OPEN) if withheld else ("Seal", Verdict.SEALED)
        choices = [Button(label, DECIDE, {**about, "verdict": verdict}), *_rule_buttons(mail, rule)]
    text = lines(
        heading if page == 0 else join(bold(clip(head.subject, 60)), f" ({page + 1} of {len(pages)})"),
        body(pages[page], clickable=not is_spam) if pages[page] else None,
        between="\n\n",
    )
    original = [Button("Original", ORIGINAL, about)] * (mail.verdict != Verdict.SKIPPED)
    buttons = [[*onward, *original], *in_rows(files, 1), choices]
    return Message(text, buttons, [mail.id], private=True)


def body(text: str, *, clickable: bool = True) -> Text:
    """Quoted, so that it cannot pass for our own words. A long link shows only where it really leads."""
    pieces: list[Piece] = []
    position = 0
    for start, end in links.find(text):
        url = text[start:end]
        if "://" in url:
            label = _label(url)
            pieces += [text[position:start], link(url, label) if links.host(url) and clickable else code(label)]
            position = end
    return tuple(Span(s.text, (*s.styles, Style.QUOTE), s.url) for s in join(*pieces, text[position:]))


def _label(url: str) -> str:
    return url if len(url) <= 60 and url.isascii() else f"{links.host(url) or url[:40]}/…"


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
    pages, position = [], 0
    while position < len(text):
        pages.append(_opening(text[position : position + _PAGE_AS_SENT + 4000], PAGE, _PAGE_AS_SENT))
        position += len(pages[-1])
    return [page.strip() for page in pages] or [""]


def _who(mail: Mail) -> str:
    return f"To {_short(mail.head.to[0])}" if mail.own and mail.head.to else _short(mail.head.sender)


def _short(person: Person) -> str:
    """The name with the address's domain, since a name alone can be anyone's."""
    domain = person.address.rpartition("@")[2]
    return f"{one_line(person.name, 30)} (@{links.defused(domain)})" if person.name else person.address or "(no sender)"


def _subject(mail: Mail, limit: int) -> str:
    """Lists stay in the chat, and a sealed mail's subject often is the code."""
    subject = mail.head.subject or "(no subject)"
    return clip(re.sub(r"[\w-]*\d[\w-]*", "•••", subject) if mail.verdict == Verdict.SEALED else subject, limit)


def _deadline(mail: Mail) -> str | None:
    if mail.deadline is None:
        return None
    day, _, time = mail.deadline.partition("T")
    return f"Due: {show_date(date.fromisoformat(day))} {time}".strip()


def _rule_buttons(mail: Mail, rule: SenderRule | None) -> list[Button]:
    labels = {SenderRule.VIP: ("VIP", "Not VIP"), SenderRule.MUTE: ("Mute", "Unmute")}
    return [
        Button(label[each == rule], RULE, {"sender": mail.head.sender.address, "rule": None if each == rule else each})
        for each, label in labels.items()
        if mail.head.sender.address and not mail.own
    ]
