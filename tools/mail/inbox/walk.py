"""Going through the inbox: after an act on the shown mail, the next one is there."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from typing import Any
from zoneinfo import ZoneInfo

from pydantic import BaseModel

from tools.core.actions.proposals import Proposal
from tools.core.feature import OnTap, Request
from tools.core.jobs import scheduler
from tools.core.jobs.scheduler import Job, JobKind
from tools.core.storage import app_state
from tools.core.storage.db import Database, Reader, Tx
from tools.core.time.zones import OwnerZone
from tools.mail.freshness import Freshness
from tools.mail.inbox import order, overview
from tools.mail.inbox.overview import OpenLine, Overview
from tools.mail.read import viewer
from tools.mail.read.buttons import NextMail, ReadMail

# A card that is tapped later than this is no longer a part of going through the inbox.
LASTS = timedelta(hours=1)

_STATE = "mail.walk"
_JOB = "mail.next"


class _Place(BaseModel, frozen=True, defer_build=True):
    """The shown mail, and the ids of those that follow it."""

    current: str
    invites: bool
    shown_at: datetime
    coming: list[str]


class Walk:
    def __init__(self, db: Database, freshness: Freshness, zone: OwnerZone) -> None:
        self._db = db
        self._freshness = freshness
        self._zone = zone
        self.job = JobKind(_JOB, self._on_job)
        self.actions: list[OnTap[Any]] = [OnTap(OpenLine, self._on_open), OnTap(NextMail, self._on_next)]

    async def go_on(self, tx: Tx, zone: ZoneInfo, tapped: int | None = None) -> None:
        """Show the next mail that is still in the inbox, or after the last the inbox itself."""
        place = await _place(tx)
        coming = place.coming if place else []
        # An answer can have given a line another first mail.
        firsts = {mail.id: line.first.id for line in await order.lines(tx, tx.now) for mail in line.mails}
        for position, mail_id in enumerate(coming):
            if mail_id in firsts:
                await _show(tx, firsts[mail_id], coming[position + 1 :], zone, tapped)
                return
        await end(tx)
        gaps = await self._freshness.gaps(sync=False)
        message = overview.draw(await Overview.read(tx, tx.now), 0, gaps, tx.now, zone)
        await viewer.put(tx, replace(message, silent=True), tapped)

    async def on_approved(self, tx: Tx, proposal: Proposal, sources: Sequence[str]) -> None:
        """A tap on a card about the shown mail, such as its reply, is an act too."""
        place = await _place(tx)
        if place is None or tx.now - place.shown_at > LASTS:
            return
        if place.current in sources or (place.invites and proposal.tools == "calendar_rsvp"):
            # As a job, so that the mail comes below whatever the tap still posts.
            await scheduler.put(tx, _JOB, place.current, tx.now)

    async def _on_job(self, job: Job) -> None:
        async with self._db.write() as tx:
            place = await _place(tx)
            if place and place.current == job.key:
                await self.go_on(tx, await self._zone.get(tx))

    async def _on_open(self, request: Request, tapped: OpenLine) -> None:
        async with request.write() as tx:
            ids = [line.first.id for line in await order.lines(tx, tx.now)]
            if tapped.id in ids:
                position = ids.index(tapped.id)
                ids = [*ids[position + 1 :], *ids[:position]]
            await _show(tx, tapped.id, ids, request.zone, request.message)

    async def _on_next(self, request: Request, tapped: NextMail) -> None:
        async with request.write() as tx:
            await self.go_on(tx, request.zone, request.message)


async def end(tx: Tx) -> None:
    await app_state.put(tx, _STATE, "")


async def _place(db: Reader) -> _Place | None:
    stored = await app_state.get(db, _STATE)
    if not stored:
        return None
    return _Place.model_validate_json(stored)


async def _show(tx: Tx, mail_id: str, coming: list[str], zone: ZoneInfo, tapped: int | None) -> None:
    shown = await viewer.load(tx, ReadMail(id=mail_id, walking=True))
    place = _Place(current=mail_id, invites=shown.mail.invites, shown_at=tx.now, coming=coming)
    await app_state.put(tx, _STATE, place.model_dump_json())
    await viewer.show(tx, shown, zone, tapped)
