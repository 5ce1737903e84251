"""Invitations: answering one by its button, and settling its mail once it is answered in the calendar, or past."""

from datetime import datetime
from zoneinfo import ZoneInfo

from tools.assist.services import Services
from tools.calendar.api import CHANGED, AnswerInvitation, Response
from tools.core.actions.dispatcher import Call
from tools.core.errors import Failure
from tools.core.feature import Feature, OnTap, Request
from tools.core.jobs import scheduler
from tools.core.jobs.scheduler import Job, JobKind
from tools.core.outbox import outbox
from tools.core.outbox.message import Message
from tools.core.text.i18n import tr
from tools.core.time.times import parse_bound, parse_until
from tools.mail.api import InvitationState, Mail, invitations
from tools.mail.api import buttons as mail_buttons


class Invitations:
    def __init__(self, services: Services) -> None:
        self._services = services
        self._db = services.db
        self.feature = Feature(
            actions=[
                OnTap(AnswerInvitation, self._on_answer),
                OnTap(mail_buttons.AnswerMailedInvitation, self._on_answer_under_mail),
            ],
            jobs=[JobKind(invitations.ARRIVED, self._on_job), JobKind(CHANGED, self._on_job)],
        )

    async def _on_answer(self, request: Request, tapped: AnswerInvitation) -> None:
        call = Call("calendar_rsvp", tapped.model_dump(exclude_none=True), request.key)
        await self._services.dispatcher.call(request.caller, call)

    async def _on_answer_under_mail(self, request: Request, tapped: mail_buttons.AnswerMailedInvitation) -> str | None:
        """Either way it is a card, since only the mail's own words tie it to an event."""
        mail = await invitations.still_open(self._db.read, tapped.id)
        if mail is None:
            return tr("That invitation is answered, changed or past.")
        invitation = mail.head.invitation
        assert invitation is not None
        start = parse_bound(invitation.start, request.zone, "start")
        calendars = self._services.calendars
        found = await calendars.invited_to(invitation.uid, invitation.title, start, request.zone, sync=True)
        if found and found.event.response and found.calendar.info.writable:
            scope = "all" if invitation.repeats and found.event.repeat else None
            await self._on_answer(request, AnswerInvitation(id=found.id, response=tapped.response, scope=scope))
            return None

        if tapped.response == "accepted":
            # Translators: the owner's own mail to whoever invited them, so it takes the polite form. So does the next.
            body = tr("Thank you for the invitation. I will be there.")
        else:
            body = tr("Thank you for the invitation. I am sorry, but I cannot come.")
        call = Call("mail_compose", {"reply_to": mail.id, "body": body}, request.key)
        await self._services.dispatcher.call(request.caller, call)
        said = tr("No calendar of yours can answer this invitation, so this is a plain reply. It changes no calendar.")
        async with request.write() as tx:
            await outbox.send(tx, Message(said, silent=True))
        return None

    async def _on_job(self, job: Job) -> None:
        zone = await self._services.zone.get(self._db.read)
        now = self._db.clock.now()
        mails = await invitations.unsettled(self._db.read)
        if not mails:
            return
        states = [(mail, *await self._state_of(mail, now, zone)) for mail in mails]
        async with self._db.write() as tx:
            for mail, state, _ in states:
                await invitations.note(tx, mail, state)
            coming = [until for _, state, until in states if until and state != InvitationState.SETTLED]
            # Not in place of a run that newer mail has asked for.
            if coming and not await scheduler.is_due(tx, invitations.ARRIVED, "", besides=job):
                await scheduler.put(tx, invitations.ARRIVED, "", min(coming))

    async def _state_of(self, mail: Mail, now: datetime, zone: ZoneInfo) -> tuple[InvitationState, datetime | None]:
        """And when it will be past."""
        invitation = mail.head.invitation
        assert invitation is not None
        try:
            start = parse_bound(invitation.start, zone, "start")
        except Failure:
            return InvitationState.SETTLED, None
        until = None if invitation.repeats else parse_until(invitation.start, zone)
        if (until and until <= now) or await invitations.is_outdated(self._db.read, mail):
            return InvitationState.SETTLED, None
        found = await self._services.calendars.invited_to(invitation.uid, invitation.title, start, zone)
        if found is None:
            return InvitationState.OPEN, until
        if found.event.response == Response.UNANSWERED:
            return InvitationState.IN_CALENDAR, until
        return InvitationState.SETTLED, None
