"""The buttons under a mail: what each asks for, and which of them a mail gets."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from tools.core.open_items.item import AskModel
from tools.core.outbox.message import Action, Button, in_rows
from tools.core.text.clean import clip
from tools.core.text.i18n import ntr, ptr, tr
from tools.mail.content.html import leaving_words
from tools.mail.inbox.snooze_times import SnoozeTime
from tools.mail.provider import Folder
from tools.mail.store import Mail, Verdict
from tools.mail.triage.bounces import Undelivered
from tools.mail.triage.senders import SenderRule
from tools.people.known import Doubt

MOST_FILE_BUTTONS = 30
# More files than this are behind a button.
MOST_FILES_AT_HAND = 3

Keyboard = list[list[Button]]


class ReadMail(Action):
    """Shows a page of a mail as a new message."""

    action = "mail.read"
    id: str
    page: int = 0
    # The owner is going through /inbox, so an act brings the next mail.
    walking: bool = False


class RedrawMail(ReadMail):
    """Shows it in place of the tapped message."""

    action = "mail.redraw"
    more: bool = False


class NextMail(Action):
    action = "mail.next"


class ShowInbox(Action):
    action = "mail.overview"
    # How many lines are passed over.
    start: int = 0


class PutAway(Action):
    action = "mail.put_away"
    ids: list[str]
    where: Literal["archive", "spam", "trash"] = "archive"
    walking: bool = False


class SnoozeMail(Action):
    action = "mail.snooze"
    ids: list[str]
    # With None, code picks the time.
    when: SnoozeTime | None = None
    walking: bool = False


class WakeMail(Action):
    action = "mail.wake"
    id: str


class LeaveList(Action):
    action = "mail.leave_list"
    id: str


class AnswerMailedInvitation(Action):
    """Those who know both mail and the calendar serve it."""

    action = "mail.rsvp"
    id: str
    response: Literal["accepted", "declined"]


class GetOriginal(Action):
    action = "mail.original"
    id: str


class TranslateMail(Action):
    action = "mail.translate"
    id: str
    part: int = 0


class GetAttachment(Action):
    action = "mail.attachment"
    id: str
    index: int


class SetVerdict(Action):
    action = "mail.decide"
    id: str
    verdict: Verdict


class SetSenderRule(Action):
    action = "mail.rule"
    sender: str
    rule: SenderRule | None


class NotSpam(Action):
    action = "mail.not_spam"
    id: str


class TrustSender(Action):
    action = "mail.trust"
    id: str


@dataclass(frozen=True)
class ShownMail:
    """A mail with all that decides its buttons."""

    mail: Mail
    # It is sealed, or in a sealed thread.
    withheld: bool = False
    # The same sender's other mail of this thread in the inbox, which is archived and snoozed with it.
    beside: Sequence[Mail] = ()
    page: int = 0
    walking: bool = False

    @property
    def ids(self) -> list[str]:
        return [each.id for each in (self.mail, *self.beside)]

    @property
    def is_readable(self) -> bool:
        """A model may read it, once it is checked."""
        is_hidden = self.withheld or self.mail.verdict in (Verdict.SEALED, Verdict.SKIPPED)
        return not is_hidden and self.mail.folder != Folder.SPAM

    def redraw(self, label: str, *, more: bool) -> Button:
        return RedrawMail(id=self.mail.id, page=self.page, walking=self.walking, more=more).button(label)


def read(mail_id: str) -> Button:
    return ReadMail(id=mail_id).button(ptr("button", "Read"))


def numbered(mails: Sequence[Mail]) -> Keyboard:
    # Translators: a short button that opens the mail with that number in a list.
    each = (ReadMail(id=mail.id).button(tr("Read {number}", number=n)) for n, mail in enumerate(mails, 1))
    return in_rows(each, 4)


def drafting(mail: Mail) -> AskModel:
    if mail.own:
        return AskModel(words=f"Draft a short, friendly follow-up to my unanswered mail {mail.id}.", about=mail.id)
    return AskModel(words=f"Draft a reply to the mail {mail.id}.", about=mail.id)


def send_again(undelivered: Undelivered) -> Button:
    words = (
        f"My mail {undelivered.sent.id} bounced, as {undelivered.report.id} reports."
        " Find the right address or ask me for it, then propose the mail again with the same subject."
    )
    return AskModel(words=words).button(tr("Send to another address"))


def seal(mail_id: str, *, is_sealed: bool) -> Button:
    if is_sealed:
        return SetVerdict(id=mail_id, verdict=Verdict.OPEN).button(tr("Show to assistant"))
    return SetVerdict(id=mail_id, verdict=Verdict.SEALED).button(tr("Hide from assistant"))


def acts(shown: ShownMail) -> list[Button]:
    """The common acts, as far as they apply."""
    mail = shown.mail
    if mail.folder == Folder.SPAM:
        return [NotSpam(id=mail.id).button(tr("Not spam"), once=True)]
    found = []
    if shown.is_readable:
        found.append(drafting(mail).button(tr("Follow up") if mail.own else ptr("button", "Reply")))
    if mail.folder != Folder.INBOX:
        return found
    # Translators: a button that archives so many mails.
    archive = tr("Archive {number}", number=len(shown.ids)) if shown.beside else ptr("button", "Archive")
    found.append(PutAway(ids=shown.ids, walking=shown.walking).button(archive, once=True))
    if mail.asleep_until:
        found.append(WakeMail(id=mail.id).button(tr("Unsnooze"), once=True))
    else:
        found.append(SnoozeMail(ids=shown.ids, walking=shown.walking).button(tr("Snooze"), once=True))
    return found


def answers(mail: Mail) -> list[Button]:
    invitation = mail.head.invitation
    if not mail.invites or invitation is None or invitation.cancels or mail.folder == Folder.SPAM:
        return []
    return [
        AnswerMailedInvitation(id=mail.id, response="accepted").button(tr("Accept")),
        AnswerMailedInvitation(id=mail.id, response="declined").button(tr("Decline")),
    ]


def under_notice(shown: ShownMail) -> Keyboard:
    return [[read(shown.mail.id), *answers(shown.mail)], [*acts(shown), shown.redraw(tr("More"), more=True)]]


def under_mail(shown: ShownMail, *, goes_on: bool) -> Keyboard:
    mail = shown.mail
    rows: Keyboard = []
    if goes_on:
        # Translators: a button that shows a long mail's next page.
        rows.append([ReadMail(id=mail.id, page=shown.page + 1, walking=shown.walking).button(tr("Read on"))])
    rows += [answers(mail), [*acts(shown), shown.redraw(tr("More"), more=True)]]
    if shown.withheld:
        rows.append([seal(mail.id, is_sealed=True)])
    files = _files(mail)
    if len(files) > MOST_FILES_AT_HAND:
        rows.append([shown.redraw(ntr("📎 {n} file", "📎 {n} files", len(mail.head.attachments)), more=True)])
    else:
        rows += files
    if shown.walking:
        rows.append([ShowInbox().button(tr("‹ Inbox")), NextMail().button(tr("Next ›"))])
    return rows


def under_more(shown: ShownMail, rule: SenderRule | None, *, has_blanks: bool) -> Keyboard:
    mail = shown.mail
    back = [shown.redraw(tr("‹ Back"), more=False)]
    original = GetOriginal(id=mail.id).button(tr("Original"))
    if mail.folder == Folder.SPAM:
        return [[original], *_files(mail), back]
    rows: Keyboard = []
    if mail.verdict != Verdict.SKIPPED:
        rows.append([original, seal(mail.id, is_sealed=shown.withheld)])
    if shown.is_readable:
        rows.append([TranslateMail(id=mail.id).button(tr("Translate"))])
    if has_blanks and not shown.withheld:
        rows.append([seal(mail.id, is_sealed=True)])
    return [*rows, _about_the_sender(mail, rule), _riddance(shown), *_files(mail), back]


def _files(mail: Mail) -> Keyboard:
    return [
        [GetAttachment(id=mail.id, index=index).button(f"📎 {index + 1}. {clip(file.name, 36)}")]
        for index, file in enumerate(mail.head.attachments[:MOST_FILE_BUTTONS])
    ]


def _riddance(shown: ShownMail) -> list[Button]:
    mail = shown.mail
    if mail.own:
        return []
    found = [
        PutAway(ids=[mail.id], where="spam", walking=shown.walking).button(ptr("button", "Spam"), once=True),
        PutAway(ids=[mail.id], where="trash", walking=shown.walking).button(ptr("button", "Trash"), once=True),
    ]
    if shown.is_readable and (mail.head.unsubscribe or leaving_words.ends_with_a_way_out(mail.letter.text)):
        found.append(LeaveList(id=mail.id).button(tr("Unsubscribe")))
    return found


def _about_the_sender(mail: Mail, rule: SenderRule | None) -> list[Button]:
    sender = mail.head.sender.address
    if mail.own or not sender:
        return []
    cleared = SetSenderRule(sender=sender, rule=None)
    vip = SetSenderRule(sender=sender, rule=SenderRule.VIP).button(tr("VIP"))
    mute = SetSenderRule(sender=sender, rule=SenderRule.MUTE).button(tr("Mute"))
    if mail.suspicion and mail.suspicion.doubt != Doubt.FAILED_CHECK:
        # Translators: a button by which the owner says that a doubted sender is who they claim to be.
        vip = TrustSender(id=mail.id).button(tr("It is really them"), once=True)
    if rule == SenderRule.VIP:
        return [cleared.button(tr("Not VIP")), mute]
    if rule == SenderRule.MUTE:
        return [vip, cleared.button(tr("Unmute"))]
    return [vip, mute]
