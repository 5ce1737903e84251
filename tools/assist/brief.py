"""The brief: the day's events above the open items, on one phone screen."""

from dataclasses import replace
from datetime import datetime
from zoneinfo import ZoneInfo

from tools.assist.open_list.screens import Screens
from tools.assist.open_list.views import ListName, Screen
from tools.assist.services import Services
from tools.core import daily
from tools.core.feature import Command, Feature, OnTap, Request
from tools.core.jobs.scheduler import Job, JobKind
from tools.core.open_items import collector
from tools.core.outbox import outbox, quiet_hours
from tools.core.outbox.message import Action, Message, lines
from tools.core.storage import app_state
from tools.core.storage.db import Tx
from tools.core.text.i18n import deferred, tr
from tools.core.time.hours import show_hours

TIMES = daily.times_of_day("brief", deferred("Daily brief"), "07:30", ["off", "07:00", "08:00", "09:00"])

_SCREEN = Screen(name=ListName.BRIEF)
_ANNOUNCED = "brief_offered"


class ChooseBriefTime(Action):
    action = "brief.choose"

    time: str


class Brief:
    def __init__(self, services: Services, screens: Screens) -> None:
        self._services = services
        self._screens = screens
        self.features = [
            Feature(
                commands=[Command("brief", deferred("Your day on one screen"), self._on_command)],
                actions=[OnTap(ChooseBriefTime, self._on_choose)],
                jobs=[JobKind(quiet_hours.FIRST_CHAT, self._announce)],
            ),
            daily.Daily(services.db, services.zone, TIMES, self._prepare).feature,
        ]

    async def _on_command(self, request: Request) -> None:
        await self._screens.show(request, _SCREEN, sync=True)

    async def _prepare(self, zone: ZoneInfo) -> daily.Composer:
        message, named = await self._screens.draw(_SCREEN, zone, sync=True)

        async def compose(tx: Tx, over: datetime) -> Message:
            await collector.note_told(tx, named)
            return replace(message, expires=over)

        return compose

    async def _announce(self, job: Job) -> None:
        async with self._services.db.write() as tx:
            if not await app_state.put(tx, _ANNOUNCED, "yes") or await TIMES.get(tx) != TIMES.default:
                return
            rows = [
                tr("Each morning at {time} I send you a brief, as /brief shows it.", time=TIMES.show(TIMES.default))
            ]
            if quiet := await quiet_hours.QUIET.get(tx):
                rows.append(
                    tr("I keep quiet {hours}, but for reminders, event alerts and VIPs.", hours=show_hours(quiet))
                )
            rows.append(tr("Tap another time, or see /settings."))
            choices = [ChooseBriefTime(time=time).button(time, once=True) for time in TIMES.suggestions[1:]]
            choices.append(ChooseBriefTime(time="off").button(tr("No brief"), once=True))
            await outbox.send(tx, Message(lines(*rows), [choices]))

    async def _on_choose(self, request: Request, tapped: ChooseBriefTime) -> None:
        async with request.write() as tx:
            chosen = await TIMES.set(tx, tapped.time)
            await request.show(tx, Message(f"{tr(TIMES.label)}: {chosen}", receipt=True))
