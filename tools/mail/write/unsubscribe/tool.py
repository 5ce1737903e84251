"""Leaving a list: by one click (RFC 8058), else by mail, else on its page, else by handing the owner the link."""

from collections.abc import Sequence
from datetime import datetime
from functools import partial
from urllib.parse import parse_qsl, unquote, urlsplit
from zoneinfo import ZoneInfo

from tools.core.errors import Code, Failure
from tools.core.mailbox_settings import setting_name
from tools.core.net.guarded_fetch import GuardedFetcher, UnfollowedRedirect
from tools.core.outbox.links import without_links
from tools.core.outbox.message import Text, code, lines, link, tr_rich, unmarked
from tools.core.reader.safe_reader import SafeReader
from tools.core.storage.db import Database, Reader
from tools.core.text.clean import one_line
from tools.core.text.i18n import deferred, joined, tr
from tools.core.tool import Attempt, Change, Choice, Context, Outcome, OutwardWrite, OwnerText, Planned, WriteArguments
from tools.mail import store
from tools.mail.content.html import footer_links
from tools.mail.letter import Authentication, Person
from tools.mail.mirror.mirrors import Mirrors
from tools.mail.read import views
from tools.mail.rules import departures
from tools.mail.search.finder import Finder
from tools.mail.sources import MailSource
from tools.mail.store import Audience, Mail
from tools.mail.write import access, addresses, from_line, planner
from tools.mail.write.access import MailAccess
from tools.mail.write.compose import MailCompose
from tools.mail.write.draft import Draft, Parent
from tools.mail.write.unsubscribe import sites
from tools.mail.write.unsubscribe.page import Visit, Visitor


class UnsubscribeArguments(WriteArguments):
    id: str


class Unsubscription(Change):
    mail: str
    sender: OwnerText
    url: str = ""
    host: str = ""
    one_click: bool = False
    by_mail: Draft | None = None
    # The page is opened, and its one button pressed. With none of the three, the owner gets the link.
    opens_page: bool = False
    # Why the owner only gets the link.
    doubt: OwnerText = ""


class MailUnsubscribe(OutwardWrite[UnsubscribeArguments, Unsubscription]):
    name = "mail_unsubscribe"
    description = "Leave the list that sent this mail."
    unlisted = ("replaces",)
    arguments = UnsubscribeArguments
    change = Unsubscription
    scope = "mail:write"
    not_done = deferred("I did not unsubscribe.")

    def __init__(
        self,
        db: Database,
        mirrors: Mirrors,
        finder: Finder,
        compose: MailCompose,
        web: GuardedFetcher,
        reader: SafeReader,
    ) -> None:
        self._reader = reader
        self._visitor = Visitor(web, reader)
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
        web = [(url, host) for url in mail.head.unsubscribe if (host := sites.host_of(url))]
        if secure := [(url, host) for url, host in web if mail.head.one_click and url.lower().startswith("https:")]:
            return leaving.model_copy(update={"url": secure[0][0], "host": secure[0][1], "one_click": True})
        # A list knows the owner only by the address that it writes to.
        sender = await from_line.choose(db, context.caller, "", mail, [])
        for url in mail.head.unsubscribe:
            if draft := _as_mail(url, Person(sender.address), mail):
                draft = await from_line.leaving_from(db, draft, sender)
                return leaving.model_copy(update={"by_mail": await self._compose.reviewed(draft)})
        if web:
            url, host = next((each for each in web if each[0].lower().startswith("https:")), web[0])
            return leaving.model_copy(update={"url": url, "host": host, "opens_page": True})
        return await self._by_footer(mail, leaving)

    async def _by_footer(self, mail: Mail, leaving: Unsubscription) -> Unsubscription:
        raw = await self._mirrors.raw(mail)
        found = await self._reader.read(partial(footer_links.find, raw), raw)
        # A link that is blanked may be a login.
        unblanked = [url for url in found if not any(blank in url for blank in mail.blanks)]
        links = [(url, host) for url in unblanked if (host := sites.host_of(url))]
        if not links:
            sentence = tr("That mail names no way to unsubscribe that I can use. /inbox can mute its sender.")
            raise Failure(Code.INVALID, sentence)
        own = [(url, host) for url, host in links if sites.is_senders(host, mail.head.sender.address)]
        doubt = ""
        if not own:
            doubt = tr("The link is not on the sender's own domain, so I do not open it.")
        elif len(own) > 1:
            doubt = tr("The mail has several links to unsubscribe, so I open none. This is its last.")
        url, host = (own or links)[0]
        return leaving.model_copy(update={"url": url, "host": host, "opens_page": not doubt, "doubt": doubt})

    def steps(self, change: Unsubscription) -> list[Planned]:
        return [self._compose.planned(change.by_mail) if change.by_mail else self.planned(change)]

    def summary(self, change: Unsubscription, zone: ZoneInfo) -> str:
        return tr("Unsubscribe from {sender}", sender=change.sender)

    def card(self, change: Unsubscription, zone: ZoneInfo) -> Text:
        heading = tr_rich("🚪 <b>Unsubscribe</b> from {sender}", sender=change.sender)
        if change.one_click:
            return lines(heading, tr_rich("I will send one request to {host}", host=code(change.host)))
        if change.opens_page:
            plan = tr_rich(
                "I will open its page at {host} and press its one button to unsubscribe, if it has just one."
                " Opening the page may itself unsubscribe you.",
                host=code(change.host),
            )
            return lines(heading, plan)
        yourself = tr_rich("You have to do this one yourself, on a page at {host}", host=code(change.host))
        return lines(heading, change.doubt or None, yourself)

    def choices(self, changes: Sequence[Change]) -> Sequence[Choice]:
        acts = any(isinstance(change, Unsubscription) and (change.one_click or change.opens_page) for change in changes)
        return [Choice("unsubscribe", tr("Unsubscribe") if acts else tr("Show unsubscribe link"))]

    def unsaved(self, change: Unsubscription) -> Text | None:
        return _way_out(change) if change.opens_page else None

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
        if change.opens_page and (stopped := await self._stopped(change)):
            return stopped
        # It may have been marked as spam since.
        mail = await store.load(self._db.read, Audience.MODEL, change.mail)
        await access.require_at(self._db.read, self._mirrors, mail.account, MailAccess.DRAFTS)
        if not (change.one_click or change.opens_page):
            return _left_to_the_owner(change, change.doubt or None)
        sender = mail.head.sender.address
        async with self._db.write() as tx:
            is_first = await departures.note(tx, attempt.key, sender)
        if change.one_click:
            return await self._click(change)
        if not is_first:
            why = tr("My first visit may have worked, so I do not open the page a second time.")
            return _left_to_the_owner(change, why)
        return _visited(change, await self._visitor.visit(change.url, change.host, sender))

    async def _stopped(self, change: Unsubscription) -> Outcome | None:
        """Not a failure, because the receipt of a failure shows the link."""
        if await store.select_heads(self._db.read, Audience.MODEL, "id = ?", change.mail):
            return None
        heading = tr_rich("<b>Stopped unsubscribing</b> from {sender}", sender=change.sender)
        why = tr("That mail is now in spam, hidden or gone, so I go no further and leave out its link.")
        shortfall = "It was not carried out: there is no such mail any more."
        return Outcome(receipt=lines(heading, why), item={"id": change.mail}, shortfall=shortfall)

    async def _click(self, change: Unsubscription) -> Outcome:
        try:
            status = await self._web.post(change.url, {"List-Unsubscribe": "One-Click"})
        except UnfollowedRedirect:
            return _left_to_the_owner(change, tr("The site got my request, but did not confirm it."))
        if status // 100 != 2:
            return _left_to_the_owner(change, tr("The site refused my request, with status {status}.", status=status))
        heading = tr_rich("<b>Unsubscribed</b> from {sender}", sender=change.sender)
        receipt = lines(
            heading, tr_rich("{host} accepted the request. Mail may take some days to stop.", host=code(change.host))
        )
        return Outcome(receipt=receipt, item={"id": change.mail})

    async def look_up(self, change: Unsubscription, attempt: Attempt) -> Outcome | None:
        """No list can be asked whether a request came."""
        if change.one_click or change.opens_page:
            return None
        return await self._stopped(change) or _left_to_the_owner(change, change.doubt or None)


def _visited(change: Unsubscription, visit: Visit) -> Outcome:
    """Code knows only what it did. Whether that worked is the page's word."""
    host = code(change.host)
    if not visit.is_opened:
        done = tr_rich("I could not open the page at {host}.", host=host)
    elif visit.pressed:
        done = tr_rich("I opened the page at {host} and pressed “{label}”.", host=host, label=_quoted(visit.pressed))
    else:
        done = tr_rich("I opened the page at {host} and pressed nothing.", host=host)
    says = tr("The page says: “{words}”", words=_quoted(visit.says)) if visit.says else None
    if visit.doubt:
        return _left_to_the_owner(change, lines(done, visit.doubt, says))
    heading = tr_rich("<b>Asked to unsubscribe</b> from {sender}", sender=change.sender)
    check = tr_rich("To see for yourself: {link}", link=link(change.url, change.host))
    return Outcome(receipt=lines(heading, done, says, check), item={"id": change.mail})


def _quoted(words: str) -> str:
    """A page's words bring no link or chat command, and cannot close the quotation."""
    return without_links(one_line(unmarked(words))).translate(str.maketrans("“”/", "‘’∕"))


def _way_out(change: Unsubscription) -> Text:
    return tr_rich(
        "To leave {sender}, open this page: {link}", sender=change.sender, link=link(change.url, change.host)
    )


def _left_to_the_owner(change: Unsubscription, why: Text | str | None) -> Outcome:
    shortfall = "The owner got a link, to finish it themselves."
    return Outcome(receipt=lines(why, _way_out(change)), item={"id": change.mail}, shortfall=shortfall)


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
    return Failure(Code.BLOCKED, joined(" ", sentences))
