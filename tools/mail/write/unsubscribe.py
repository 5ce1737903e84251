"""Leaving a list: by one click (RFC 8058), else by mail, else by handing the owner the link."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from urllib.parse import parse_qsl, unquote, urlsplit
from zoneinfo import ZoneInfo

from tools.core.errors import Code, Failure
from tools.core.mailbox_settings import setting_name
from tools.core.net import guarded_fetch
from tools.core.net.guarded_fetch import GuardedFetcher, UnfollowedRedirect
from tools.core.outbox.message import Text, code, lines, link, tr_rich, unmarked
from tools.core.storage.db import Database, Reader
from tools.core.text.clean import one_line
from tools.core.text.i18n import deferred, tr
from tools.core.tool import Attempt, Change, Choice, Context, Outcome, OutwardWrite, Planned, WriteArguments
from tools.mail import store
from tools.mail.letter import Authentication, Person
from tools.mail.mirror.mirrors import Mirrors
from tools.mail.read import views
from tools.mail.search.finder import Finder
from tools.mail.sources import MailSource
from tools.mail.store import Audience, Mail
from tools.mail.write import access, addresses, from_line, planner
from tools.mail.write.access import MailAccess
from tools.mail.write.compose import MailCompose
from tools.mail.write.draft import Draft, Parent


class UnsubscribeArguments(WriteArguments):
    id: str


class Unsubscription(Change):
    mail: str
    sender: str
    url: str = ""
    host: str = ""
    one_click: bool = False
    by_mail: Draft | None = None


class MailUnsubscribe(OutwardWrite[UnsubscribeArguments, Unsubscription]):
    name = "mail_unsubscribe"
    description = "Leave the list that sent this mail."
    unlisted = ("replaces",)
    arguments = UnsubscribeArguments
    change = Unsubscription
    scope = "mail:write"
    not_done = deferred("I did not unsubscribe.")

    def __init__(
        self, db: Database, mirrors: Mirrors, finder: Finder, compose: MailCompose, web: GuardedFetcher
    ) -> None:
        self._db = db
        self._finder = finder
        self._compose = compose
        self._mirrors = mirrors
        self._web = web

    async def plan(self, arguments: UnsubscribeArguments, context: Context) -> Unsubscription:
        db = self._db.read
        await access.require_any(db, self._mirrors, context.caller)
        mail = await self._finder.readable(arguments.id, context.caller)
        mirror = await access.require_at(db, self._mirrors, mail.account, MailAccess.DRAFTS)
        if mail.head.authentication != Authentication.PASS:
            raise _unverified(mail.head.authentication, mirror.account.source)
        leaving = Unsubscription(mail=mail.id, sender=views.sender(mail))
        web = [(url, host) for url in mail.head.unsubscribe if (host := _host(url))]
        if secure := [(url, host) for url, host in web if mail.head.one_click and url.lower().startswith("https:")]:
            return leaving.model_copy(update={"url": secure[0][0], "host": secure[0][1], "one_click": True})
        # A list knows the owner only by the address that it writes to.
        sender = await from_line.choose(db, context.caller, "", mail, [])
        for url in mail.head.unsubscribe:
            if draft := _as_mail(url, Person(sender.address), mail):
                draft = await from_line.leaving_from(db, draft, sender)
                return leaving.model_copy(update={"by_mail": await self._compose.reviewed(draft)})
        if web:
            return leaving.model_copy(update={"url": web[0][0], "host": web[0][1]})
        raise Failure(Code.INVALID, "That mail names no way to unsubscribe that I can use. /inbox can mute its sender.")

    def steps(self, change: Unsubscription) -> list[Planned]:
        return [self._compose.planned(change.by_mail) if change.by_mail else self.planned(change)]

    def summary(self, change: Unsubscription, zone: ZoneInfo) -> str:
        return f"Unsubscribe from {change.sender}"

    def card(self, change: Unsubscription, zone: ZoneInfo) -> Text:
        heading = tr_rich("🚪 <b>Unsubscribe</b> from {sender}", sender=change.sender)
        if change.one_click:
            return lines(heading, tr_rich("I will send one request to {host}", host=code(change.host)))
        return lines(heading, tr_rich("You have to do this one yourself, on a page at {host}", host=code(change.host)))

    def choices(self, changes: Sequence[Change]) -> Sequence[Choice]:
        one_click = any(isinstance(change, Unsubscription) and change.one_click for change in changes)
        return [Choice("unsubscribe", "Unsubscribe" if one_click else "Show unsubscribe link")]

    def shows_outside_text(self, change: Unsubscription) -> bool:
        return True

    def sources(self, change: Unsubscription) -> Sequence[str]:
        return [change.mail]

    async def accept(self, db: Reader, change: Unsubscription, choice: str) -> datetime | None:
        # If the mail is gone, the write says so.
        if address := await db.value("SELECT account FROM mail WHERE id = ?", change.mail):
            await access.require_at(db, self._mirrors, address, MailAccess.DRAFTS)
        return None

    async def apply(self, change: Unsubscription, attempt: Attempt) -> Outcome:
        # It may have been marked as spam since.
        mail = await store.load(self._db.read, Audience.MODEL, change.mail)
        await access.require_at(self._db.read, self._mirrors, mail.account, MailAccess.DRAFTS)
        if not change.one_click:
            return _left_to_the_owner(change, None)
        try:
            status = await self._web.post(change.url, {"List-Unsubscribe": "One-Click"})
        except UnfollowedRedirect:
            return _left_to_the_owner(change, "The site got my request, but did not confirm it.")
        if status // 100 != 2:
            return _left_to_the_owner(change, f"The site refused my request, with status {status}.")
        heading = tr_rich("<b>Unsubscribed</b> from {sender}", sender=change.sender)
        receipt = lines(
            heading, tr_rich("{host} accepted the request. Mail may take some days to stop.", host=code(change.host))
        )
        return Outcome(receipt=receipt, item={"id": change.mail})

    async def look_up(self, change: Unsubscription, attempt: Attempt) -> Outcome | None:
        """No list can be asked whether a request came."""
        if change.one_click:
            return None
        return _left_to_the_owner(change, None)


def _left_to_the_owner(change: Unsubscription, why: str | None) -> Outcome:
    receipt = lines(
        why,
        tr_rich("To leave {sender}, open this page: {link}", sender=change.sender, link=link(change.url, change.host)),
    )
    return Outcome(
        receipt=receipt, item={"id": change.mail}, shortfall="The owner got a link, to finish it themselves."
    )


def _host(url: str) -> str | None:
    with suppress(Failure):
        return guarded_fetch.check(url)
    return None


def _as_mail(url: str, owner: Person, mail: Mail) -> Draft | None:
    """To one recipient: a `cc` or `bcc` in the address would let a stranger mail others in the owner's name."""
    if not url.lower().startswith("mailto:"):
        return None
    parts = urlsplit(f"mailto:{url[len('mailto:') :].lstrip('/')}")
    # In a mailto address a plus is no space.
    fields = {name.lower(): value for name, value in parse_qsl(parts.query.replace("+", "%2B"))}
    if (to := addresses.sendable(Person(unquote(parts.path)))) is None:
        return None
    subject = one_line(unmarked(fields.get("subject", "")), 500)
    body = planner.plain_text(fields.get("body", ""))
    subject = subject or "unsubscribe"
    body = body or "unsubscribe"
    parent = Parent(id=mail.id, sender=addresses.sendable(mail.head.sender) or to)
    return Draft(sender=owner, to=(to,), subject=subject, body=body, parent=parent, unsubscribes=True)


def _unverified(authentication: Authentication, source: MailSource) -> Failure:
    sentences = [tr("Its sender is not verified, and unsubscribing would only show that your address is in use.")]
    if authentication == Authentication.UNKNOWN:
        setting = setting_name(source.number, "auth_server")
        sentences.append(
            tr("At a provider that I do not know, no sender is verified until {setting} is set.", setting=setting)
        )
    sentences.append(tr("Mute the sender instead: open the mail in /inbox."))
    return Failure(Code.BLOCKED, " ".join(sentences))
