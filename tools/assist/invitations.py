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
from tools.core.time.times import parse_bound, parse_until
from tools.mail.api import InvitationState, Mail, invitations


class Invitations:
    def __init__(self, services: Services) -> None:
        self._services = services
        self._db = services.db
        self.feature = Feature(
            actions=[OnTap(AnswerInvitation, self._on_answer)],
            jobs=[JobKind(invitations.ARRIVED, self._on_job), JobKind(CHANGED, self._on_job)],
        )

    async def _on_answer(self, request: Request, tapped: AnswerInvitation) -> None:
        call = Call("calendar_rsvp", tapped.model_dump(exclude_none=True), request.key)
        await self._services.dispatcher.call(request.caller, call)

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
        response = await self._services.calendars.response_to(invitation.uid, invitation.title, start, zone)
        if response is None:
            return InvitationState.OPEN, until
        if response == Response.UNANSWERED:
            return InvitationState.IN_CALENDAR, until
        return InvitationState.SETTLED, None
