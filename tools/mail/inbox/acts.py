"""The buttons under a mail that act at the tap: Archive, Spam, Trash and Snooze. No model is asked."""

from datetime import datetime
from typing import Any

from tools.core.actions.approvals import Approvals
from tools.core.actions.dispatcher import Call, Dispatcher
from tools.core.feature import OnTap, Request
from tools.core.outbox import quiet_hours
from tools.core.outbox.message import Button, Message
from tools.core.storage import audit
from tools.core.storage.db import Database, Reader, Tx
from tools.core.text.i18n import tr
from tools.core.tool import undo_button
from tools.mail import store
from tools.mail.inbox import snooze_times, snooze_tool
from tools.mail.inbox.snooze_tool import MailSnooze
from tools.mail.inbox.walk import Walk
from tools.mail.provider import TidyAction
from tools.mail.read import viewer
from tools.mail.read.buttons import LeaveList, PutAway, SnoozeMail, WakeMail
from tools.mail.store import Audience, Mail
from tools.mail.tidy.organize import MailOrganize


class Acts:
    def __init__(
        self,
        db: Database,
        dispatcher: Dispatcher,
        approvals: Approvals,
        organize: MailOrganize,
        snoozing: MailSnooze,
        walk: Walk,
    ) -> None:
        self._db = db
        self._dispatcher = dispatcher
        self._approvals = approvals
        self._organize = organize
        self._snoozing = snoozing
        self._walk = walk
        self.actions: list[OnTap[Any]] = [
            OnTap(PutAway, self._on_put_away),
            OnTap(SnoozeMail, self._on_snooze),
            OnTap(WakeMail, self._on_wake),
            OnTap(LeaveList, self._on_leave_list),
        ]

    async def _on_put_away(self, request: Request, tapped: PutAway) -> str:
        """The tapped message becomes the receipt."""
        plan = await self._organize.plan_for_owner(await _mails(self._db.read, tapped.ids), TidyAction(tapped.where))
        async with request.write() as tx:
            await self._approvals.run_at_once(tx, plan, "tidy", await viewer.redrawable(tx, request.message))
            if tapped.walking:
                await self._walk.go_on(tx, request.zone)
        return tr("On it.")

    async def _on_snooze(self, request: Request, tapped: SnoozeMail) -> None:
        async with request.write() as tx:
            mails = await _mails(tx, tapped.ids)
            times = snooze_times.offered(tx.now, request.zone, await quiet_hours.QUIET.get(tx))
            due = min(filter(None, (mail.due_at(request.zone) for mail in mails)), default=None)
            when = tapped.when or snooze_times.usual(times, due, tx.now)
            # A button for this evening may be tapped at night.
            until = times.get(when, times[snooze_times.SnoozeTime.HOUR])
            others = [
                SnoozeMail(ids=tapped.ids, when=each).button(tr(snooze_times.LABELS[each]), once=True)
                for each, at in times.items()
                if at != until
            ]
            await self._set(tx, request, mails, until, others)
            if tapped.walking:
                await self._walk.go_on(tx, request.zone)

    async def _on_wake(self, request: Request, tapped: WakeMail) -> None:
        async with request.write() as tx:
            await self._set(tx, request, await _mails(tx, [tapped.id]), None, [])

    async def _set(
        self, tx: Tx, request: Request, mails: list[Mail], until: datetime | None, other_times: list[Button]
    ) -> None:
        change = await snooze_tool.change_for(tx, mails, until, request.zone)
        outcome = await self._snoozing.apply(tx, change, request.zone)
        if other_times:
            # However often the time is changed, Undo means that it is not snoozed.
            awake = await snooze_tool.change_for(tx, mails, None, request.zone)
            outcome = outcome.model_copy(update={"undo": self._snoozing.planned(awake)})
        ids = list(change.until)
        await audit.record(tx, "owner", self._snoozing.name, "done", ids[0])
        receipt = Message(outcome.receipt, [other_times, undo_button([outcome])], ids, receipt=True, outside=True)
        await viewer.put(tx, receipt, request.message)

    async def _on_leave_list(self, request: Request, tapped: LeaveList) -> None:
        await self._dispatcher.call(request.caller, Call("mail_unsubscribe", {"id": tapped.id}, request.key))


async def _mails(db: Reader, ids: list[str]) -> list[Mail]:
    """Those that are still there."""
    found = [mail for mail_id in ids for mail in await store.select_heads(db, Audience.OWNER, "id = ?", mail_id)]
    if not found:
        raise store.gone()
    return found
