"""The card of a mail, which is the whole mail, and its receipts."""

from collections.abc import Sequence
from zoneinfo import ZoneInfo

from tools.core.outbox.message import Span, Style, Text, bold, join, lines
from tools.core.text.clean import clip
from tools.core.time.times import show_time
from tools.core.tool import Choice
from tools.mail.letter import Person
from tools.mail.write.draft import MOST_RECIPIENTS, SAVE, SEND, Draft, Enclosed

REPLY_ALL, REPLY_TO, NO_FILES = "reply_all", "reply_to", "no_files"


def summary(draft: Draft) -> str:
    more = f" and {len(draft.recipients) - 1} more" if len(draft.recipients) > 1 else ""
    return f"Mail to {draft.recipients[0]}{more}: {clip(_subject(draft), 80)}"


def card(draft: Draft, zone: ZoneInfo) -> Text:
    kind = "Forward" if draft.forward else "Reply" if draft.parent else "New mail"
    source = f" from {draft.parent.sender}" if draft.unsubscribes and draft.parent else ""
    heading = lines(
        join("✉️ ", bold("Unsubscribe by mail" if draft.unsubscribes else kind), source),
        f"From: {draft.sender}",
        f"To: {_listed(draft.to)}",
        f"Cc: {_listed(draft.cc)}" if draft.cc else None,
        f"Subject: {_subject(draft)}",
        f"Send at: {show_time(draft.send_at, zone)}" if draft.send_at else None,
    )
    files = lines(*(f"📎 {file.name} ({_size(file)})" for file in draft.files))
    # After the body, so that they are beside the buttons of a card that spans messages.
    notes = lines(*_notes(draft))
    return lines(heading, Span(draft.body, (Style.QUOTE,)), files or None, notes or None, between="\n\n")


def _notes(draft: Draft) -> list[str]:
    notes = [f"⚠️ {warning}" for warning in draft.warnings]
    if draft.answered and draft.answered.forged:
        notes.append("⚠️ The mail that this answers failed the sender check, so it may be forged.")
    if draft.unused_reply_to:
        notes.append(f"⚠️ Its Reply-To differs from its From, and is not used: {_some(draft.unused_reply_to)}")
    if draft.left_out:
        notes.append(f"Left out: {_some(draft.left_out)}")
    if draft.leak:
        notes.append(f"🔒 This holds {draft.leak}, so I will not send it. You can save it as a draft.")
    elif not draft.may_send:
        waits = "A draft does not leave at that time. " * bool(draft.send_at)
        notes.append(f"{waits}To send from here: /mail_access send")
    return notes


def choices(draft: Draft) -> list[Choice]:
    send = Choice(SEND, "Send as scheduled" if draft.send_at else "Send")
    return [*[send] * (draft.may_send and not draft.leak), Choice(SAVE, "Save draft")]


def variants(draft: Draft) -> list[Choice]:
    room = MOST_RECIPIENTS - len(draft.recipients)
    offered = {
        Choice(REPLY_ALL, "Reply all"): 0 < len(draft.left_out) <= room,
        Choice(REPLY_TO, "Use Reply-To"): 0 < len(draft.unused_reply_to) <= room,
        Choice(NO_FILES, "Remove my files"): any(file.upload for file in draft.files),
    }
    return [variant for variant, applies in offered.items() if applies]


def sent(draft: Draft, refused: Sequence[str]) -> Text:
    reached = [person for person in (*draft.to, *draft.cc) if person.address not in refused]
    missed = f"⚠️ Your mail server refused {', '.join(refused)}, who did not get it." if refused else None
    return lines(join(bold("Sent"), f" to {_listed(reached)}"), *_about(draft), missed)


def saved(draft: Draft) -> Text:
    return lines(join(bold("Draft saved"), f" for {_listed(draft.to)}"), *_about(draft), "It is in your Drafts folder.")


def _about(draft: Draft) -> list[str]:
    return [_subject(draft), *(f"📎 {file.name}" for file in draft.files)]


def _subject(draft: Draft) -> str:
    return draft.subject or "(no subject)"


def _listed(people: Sequence[Person]) -> str:
    """A comma in a name must not read as one more recipient."""
    return ", ".join(f'"{each.name}" <{each.address}>' if "," in each.name else str(each) for each in people)


def _some(people: Sequence[Person]) -> str:
    return _listed(people[:MOST_RECIPIENTS]) + " and more" * (len(people) > MOST_RECIPIENTS)


def _size(file: Enclosed) -> str:
    return f"{file.size / 10**6:.1f} MB" if file.size >= 10**6 else f"{max(1, round(file.size / 1000))} kB"
