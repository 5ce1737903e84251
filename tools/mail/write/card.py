"""The card of a mail, which is the whole mail, and its receipts."""

from collections.abc import Sequence
from zoneinfo import ZoneInfo

from tools.core.outbox.message import Span, Style, Text, join, lines, tr_rich
from tools.core.privacy.leaks import LeakKind
from tools.core.text.clean import clip
from tools.core.text.i18n import deferred, ntr, tr
from tools.core.time.times import show_brief, show_time
from tools.core.tool import Choice
from tools.mail.letter import Person
from tools.mail.write.draft import MOST_RECIPIENTS, SAVE, SEND, Draft, Parent, Quote
from tools.mail.write.files import views as file_views

REPLY_ALL = "reply_all"
REPLY_TO = "reply_to"
TO_LIST = "to_list"
LIST_SENDERS = "list_senders"
# An address follows.
FROM = "from:"
NO_FILES = "no_files"
NO_QUOTE = "no_quote"
# More than these wait behind one button.
_FEW_SENDERS = 2
_MOST_SENDERS = 20
_NOT_SENT = {
    LeakKind.OWN: deferred("This holds one of your configured secrets, so I will not send it."),
    LeakKind.PRIVATE_KEY: deferred("This holds a private key, so I will not send it."),
    LeakKind.API_KEY: deferred("This holds an API key, so I will not send it."),
    LeakKind.CODE: deferred("This holds a one-time code, so I will not send it."),
    LeakKind.ENCODED: deferred("This holds a long encoded string, so I will not send it."),
}


def why_not_sent(leak: LeakKind) -> str:
    return tr(_NOT_SENT[leak])


def summary(draft: Draft) -> str:
    if draft.unsubscribes and draft.parent:
        return tr("Unsubscribe from {sender}", sender=str(draft.parent.sender))
    first, *others = draft.recipients
    subject = clip(_subject(draft), 80)
    if others:
        return ntr(
            "Mail to {first} and {n} more: {subject}",
            "Mail to {first} and {n} more: {subject}",
            len(others),
            first=first,
            subject=subject,
        )
    return tr("Mail to {first}: {subject}", first=first, subject=subject)


def card(draft: Draft, zone: ZoneInfo) -> Text:
    quote = _quote_line(draft.quote, zone) if draft.quote else None
    carried = lines(quote, *(file_views.row(file, zone) for file in draft.files))
    # After the body, so that they are beside the buttons of a card that spans messages.
    notes = lines(*_notes(draft))
    return lines(
        _heading(draft, zone), Span(draft.body, (Style.QUOTE,)), carried or None, notes or None, between="\n\n"
    )


def _quote_line(quote: Quote, zone: ZoneInfo) -> str:
    return tr("↩️ Quotes the mail from {author}, {time}", author=quote.author, time=show_brief(quote.at, zone))


def _title(draft: Draft) -> Text:
    if draft.unsubscribes and draft.parent:
        return tr_rich("<b>Unsubscribe by mail</b> from {sender}", sender=str(draft.parent.sender))
    if draft.forward:
        # Translators: a noun, the heading of a card with a mail that is to be forwarded.
        return tr_rich("<b>Forward</b>")
    if draft.parent:
        # Translators: a noun, the heading of a card with a reply.
        return tr_rich("<b>Reply</b>")
    return tr_rich("<b>New mail</b>")


def _heading(draft: Draft, zone: ZoneInfo) -> Text:
    rows = [tr("From: {people}", people=draft.sender)]
    if draft.names_mailbox:
        # Translators: the mailbox that sends a mail from an alias.
        rows.append(tr("Through: {mailbox}", mailbox=draft.mailbox))
    if draft.to:
        rows.append(tr("To: {people}", people=_listed(draft.to)))
    rows += _copies(draft.cc, draft.bcc)
    rows.append(tr("Subject: {subject}", subject=_subject(draft)))
    if draft.send_at:
        rows.append(tr("Send at: {time}", time=show_time(draft.send_at, zone)))
    return lines(join("✉️ ", _title(draft)), *rows)


def _copies(cc: Sequence[Person], bcc: Sequence[Person]) -> list[str]:
    rows = []
    if cc:
        rows.append(tr("Cc: {people}", people=_listed(cc)))
    if bcc:
        rows.append(tr("Bcc: {people}", people=_listed(bcc)))
    return rows


def _notes(draft: Draft) -> list[str]:
    notes = [f"⚠️ {warning}" for warning in draft.warnings]
    if draft.answered and draft.answered.forged:
        notes.append(tr("⚠️ The mail that this answers failed the sender check, so it may be forged."))
    if draft.answered:
        notes += _notes_on_addresses(draft, draft.answered)
    if draft.unused_reply_to:
        notes.append(
            tr("⚠️ Its Reply-To differs from its From, and is not used: {people}", people=_some(draft.unused_reply_to))
        )
    if draft.left_out:
        # Translators: people who had the mail, and do not get this reply.
        notes.append(tr("Left out: {people}", people=_some(draft.left_out)))
    if draft.leak:
        notes.append(tr("🔒 {reason} You can save it as a draft.", reason=why_not_sent(draft.leak)))
    elif not draft.may_send and draft.send_at:
        notes.append(tr("A draft does not leave at that time. To send from here: /mail_access send"))
    elif not draft.may_send:
        notes.append(tr("To send from here: /mail_access send"))
    return notes


def _notes_on_addresses(draft: Draft, parent: Parent) -> list[str]:
    notes = []
    if parent.relayed_by and parent.sender.address in draft.recipients:
        notes.append(
            tr(
                "It came from {address}, and names {author} as its author.",
                address=parent.relayed_by,
                author=parent.sender.address,
            )
        )
    if parent.unusable_address:
        notes.append(
            tr("It was written to {address}, from which this mailbox cannot send.", address=parent.unusable_address)
        )
    return notes


def choices(draft: Draft) -> list[Choice]:
    save = Choice(SAVE, tr("Save draft"))
    if draft.leak or not draft.may_send:
        return [save]
    if draft.send_at:
        return [Choice(SEND, tr("Send as scheduled")), save]
    return [Choice(SEND, tr("Send")), save]


def variants(draft: Draft) -> list[Choice]:
    room = MOST_RECIPIENTS - len(draft.recipients)
    offered = []
    if 0 < len(draft.left_out) <= room:
        offered.append(Choice(REPLY_ALL, tr("Reply all")))
    if 0 < len(draft.unused_reply_to) <= room:
        offered.append(Choice(REPLY_TO, tr("Use Reply-To")))
    if draft.unused_list and room:
        offered.append(Choice(TO_LIST, tr("Reply to list")))
    if len(draft.other_senders) <= _FEW_SENDERS or draft.lists_senders:
        for address in draft.other_senders[:_MOST_SENDERS]:
            offered.append(Choice(FROM + address, tr("From {address}", address=address)))
    else:
        # Translators: a button that offers other addresses to send from.
        offered.append(Choice(LIST_SENDERS, tr("Change From")))
    if draft.new_to_quote:
        offered.append(Choice(NO_QUOTE, tr("Remove quote")))
    if any(file.is_by_hand for file in draft.files):
        offered.append(Choice(NO_FILES, tr("Remove my files")))
    return offered


def sent(draft: Draft, refused: Sequence[str], *, lost_quote: bool = False) -> Text:
    reached = [person for person in (*draft.to, *draft.cc) if person.address not in refused]
    blind = [person for person in draft.bcc if person.address not in refused]
    if reached and draft.unsubscribes and draft.parent:
        asked = tr_rich("<b>Asked to unsubscribe</b> from {sender}", sender=str(draft.parent.sender))
        return lines(asked, tr("To: {people}", people=_listed(reached)))
    if reached:
        heading = tr_rich("<b>Sent</b> to {people}", people=_listed(reached))
    else:
        heading = tr_rich("<b>Sent</b> to undisclosed recipients")
    return lines(heading, *_copies((), blind), *_about(draft, lost_quote), _missed(refused))


def _missed(refused: Sequence[str]) -> str | None:
    if not refused:
        return None
    # Translators: {people} are one or more addresses.
    return tr("⚠️ Your mail server refused {people}, who did not get it.", people=", ".join(refused))


def saved(draft: Draft, *, lost_quote: bool = False) -> Text:
    """It names every recipient, since it may offer Send."""
    if draft.to:
        heading = tr_rich("<b>Draft saved</b> for {people}", people=_listed(draft.to))
    else:
        heading = tr_rich("<b>Draft saved</b> for undisclosed recipients")
    return lines(heading, *_copies(draft.cc, draft.bcc), *_about(draft, lost_quote), tr("It is in your Drafts folder."))


def _about(draft: Draft, lost_quote: bool) -> list[str]:
    rows = [_subject(draft), *(f"📎 {file.name}" for file in draft.files)]
    if lost_quote:
        rows.append(tr("It has no quote, since the mail that it answers is sealed or gone by now."))
    return rows


def _subject(draft: Draft) -> str:
    return draft.subject or tr("(no subject)")


def _listed(people: Sequence[Person]) -> str:
    """Among several, a comma in a name must not read as one more recipient."""
    if len(people) == 1:
        return str(people[0])
    return ", ".join(f'"{each.name}" <{each.address}>' if "," in each.name else str(each) for each in people)


def _some(people: Sequence[Person]) -> str:
    if len(people) > MOST_RECIPIENTS:
        return tr("{people} and more", people=_listed(people[:MOST_RECIPIENTS]))
    return _listed(people)
