"""How mail looks to the owner. Every message here is private: a model gets a mail's id from it, and never its text."""

import re
from collections.abc import Sequence
from datetime import date
from zoneinfo import ZoneInfo

from tools.core import links
from tools.core.message import Button, Message, Piece, Span, Style, Text, bold, code, in_rows, join, lines, link
from tools.core.text import clip, one_line
from tools.core.times import show_brief, show_date
from tools.mail.letter import Authentication, Person
from tools.mail.provider import Folder
from tools.mail.senders import Rule
from tools.mail.store import Mail, Verdict
from tools.mail.triage import Kind

READ = "mail.read"
ORIGINAL = "mail.original"
ATTACHMENT = "mail.attachment"
DECIDE = "mail.decide"
RULE = "mail.rule"
NOT_SPAM = "mail.not_spam"

PAGE = 3000
MOST_FILE_BUTTONS = 30
_KINDS = {Kind.NEEDS_REPLY: "↩️ ", Kind.IMPORTANT: "❗ "}
_WARNINGS = {Authentication.FAIL: "⚠️ The sender failed the check, so the address may be forged."}


def title(mail: Mail) -> str:
    return f"{_who(mail)} · {_subject(mail, 70)}"


def row(number: int, mail: Mail, zone: ZoneInfo) -> Text:
    mark = "🔒 " if mail.verdict == Verdict.SEALED else _KINDS.get(mail.kind, "")
    who, clip_mark = _who(mail), " 📎" if mail.head.attachments else ""
    heading = join(f"{number}. {mark}", bold(who) if mail.unread else who, f" · {show_brief(mail.received_at, zone)}")
    return lines(heading, _subject(mail, 90) + clip_mark)


def listing(title: str, mails: Sequence[Mail], zone: ZoneInfo, notes: Sequence[str], more: Sequence[Button]) -> Message:
    rows = (row(number, mail, zone) for number, mail in enumerate(mails, 1))
    text = lines(bold(title), *rows, *(f"⚠️ {note}" for note in notes), between="\n\n")
    return Message(text, [*read_buttons(mails), more], [mail.id for mail in mails], private=True)


def read_buttons(mails: Sequence[Mail]) -> list[list[Button]]:
    return in_rows((Button(f"Read {n}", READ, {"id": mail.id}) for n, mail in enumerate(mails, 1)), 4)


def notice(mail: Mail, rule: Rule | None, zone: ZoneInfo, *, is_vip: bool) -> Message:
    is_open, unverified = mail.verdict == Verdict.OPEN, mail.head.authentication != Authentication.PASS
    text = lines(
        join("⭐ " if is_vip else "❗ ", bold(one_line(str(mail.head.sender), 120)), " (not verified)" * unverified),
        _subject(mail, 200),
        mail.reason if is_open else None,
        _deadline(mail) if is_open else None,
    )
    return Message(text, [[Button("Read", READ, {"id": mail.id}), *_rule_buttons(mail, rule)]], [mail.id], private=True)


def opened(mail: Mail, page: int, state: str | None, rule: Rule | None, zone: ZoneInfo, *, withheld: bool) -> Message:
    """`state` says why the model cannot read it."""
    head, is_spam = mail.head, mail.folder == Folder.SPAM
    pages = _pages("\n\n".join(filter(None, (mail.letter.text, mail.letter.history))))
    page = min(page, len(pages) - 1)
    heading = lines(
        bold(head.subject or "(no subject)"),
        f"From: {head.sender}",
        *(f"{label}: {clip(', '.join(map(str, to)), 300)}" for label, to in (("To", head.to), ("Cc", head.cc)) if to),
        show_brief(mail.received_at, zone),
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
    buttons = [[*onward, Button("Original", ORIGINAL, about)], *in_rows(files, 1), choices]
    return Message(text, buttons, [mail.id], private=True)


def body(text: str, *, clickable: bool = True) -> Text:
    """Quoted, so that it cannot pass for our own words. A long link shows only where it really leads."""
    pieces: list[Piece] = []
    position = 0
    for start, end in links.find(text):
        url = text[start:end]
        if "://" in url:
            host = links.host(url)
            label = url if len(url) <= 60 and url.isascii() else f"{host or url[:40]}/…"
            pieces += [text[position:start], link(url, label) if host and clickable else code(label)]
            position = end
    return tuple(Span(s.text, (*s.styles, Style.QUOTE), s.url) for s in join(*pieces, text[position:]))


def opening_of(text: str, length: int) -> str:
    """Cut between words, so that no link or code is cut in two."""
    rest = re.match(r"\S{0,4000}", text[length:])
    return text[: length + len(rest[0] if rest else "")]


def _pages(text: str) -> list[str]:
    pages, position = [], 0
    while position < len(text):
        pages.append(opening_of(text[position : position + PAGE + 4000], PAGE))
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


def _rule_buttons(mail: Mail, rule: Rule | None) -> list[Button]:
    labels = {Rule.VIP: ("VIP", "Not VIP"), Rule.MUTE: ("Mute", "Unmute")}
    return [
        Button(label[each == rule], RULE, {"sender": mail.head.sender.address, "rule": None if each == rule else each})
        for each, label in labels.items()
        if mail.head.sender.address and not mail.own
    ]
