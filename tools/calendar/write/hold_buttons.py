"""The buttons of a hold's open item."""

from typing import Any

from tools.calendar.mirror.agenda import View
from tools.calendar.model.events import Patch
from tools.calendar.model.expansion import Occurrence
from tools.calendar.read.holds import ConfirmHold, FreeHolds, held
from tools.calendar.read.tools import find
from tools.calendar.write import cards
from tools.calendar.write.tools import CalendarDelete, CalendarUpdate
from tools.core.actions.approvals import Approvals
from tools.core.errors import invalid
from tools.core.feature import OnTap, Request
from tools.core.storage.db import Database
from tools.core.text.i18n import tr


class HoldButtons:
    def __init__(self, db: Database, update: CalendarUpdate, delete: CalendarDelete, approvals: Approvals) -> None:
        self._db = db
        self._update = update
        self._delete = delete
        self._approvals = approvals
        self.actions: list[OnTap[Any]] = [OnTap(ConfirmHold, self._on_confirm), OnTap(FreeHolds, self._on_free)]

    async def _on_confirm(self, request: Request, tapped: ConfirmHold) -> None:
        view = await self._update.view()
        [hold] = await self._still_held([tapped.id], view, request)
        family, _ = await find(self._db.read, hold.id, request.zone)
        write = await self._update.plan_change(view, family, hold, None, Patch(hold=""), request.zone)
        async with request.write() as tx:
            await self._approvals.propose(tx, request.caller.name, self._update.steps(write))

    async def _on_free(self, request: Request, tapped: FreeHolds) -> None:
        """The button says all that it does, and a hold has no guests to tell."""
        view = await self._delete.view()
        writes = await self._delete.plan_freeing(await self._still_held(tapped.ids, view, request), view, request.zone)
        async with request.write() as tx:
            await self._approvals.run_at_once(tx, list(map(self._delete.planned, writes)), cards.QUIETLY)

    async def _still_held(self, ids: list[str], view: View, request: Request) -> list[Occurrence]:
        holds = await held(self._db.read, view.calendars, self._db.clock.now(), request.zone)
        if found := [each for each in holds if each.id in ids]:
            return found
        raise invalid(tr("That time is no longer held."))
