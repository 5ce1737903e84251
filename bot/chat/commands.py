"""The commands that speak for all features: /start, /help, /status, /settings and /audit."""

import re
from collections.abc import Sequence
from datetime import datetime

from bot.chat import inbox
from bot.chat.channel import Channel
from tools.core.errors import invalid
from tools.core.feature import Command, Feature, Request
from tools.core.jobs import scheduler
from tools.core.outbox import outbox, quiet_hours
from tools.core.outbox.message import Button, Message, bold, code, in_rows, join, lines
from tools.core.storage import audit
from tools.core.storage.db import Database, Reader
from tools.core.text.clean import count
from tools.core.time.times import DAY, show_brief

AUDIT_LINES = 20
_SETTING = "settings.choose"
_EXAMPLES = (
    "Remind me at six to call the garage.",
    "Dentist on Friday at ten.",
    "Which mail needs an answer?",
    "Note that the bike lock is in the shed.",
    "What did we decide about the boiler?",
)
_CAPTURE = "Or send a photo, a document, a voice note or a forward, and I make a reminder, an event or a note of it."


class GeneralCommands:
    def __init__(self, db: Database, channel: Channel, features: Sequence[Feature]) -> None:
        self._db = db
        self._channel = channel
        self._features = features
        self._preferences = {each.name: each for feature in features for each in feature.preferences}
        self.feature = Feature(
            commands=[
                Command("status", "Connections, health and today's spend", self._status),
                Command("settings", "See and change settings", self._settings),
                Command("audit", "What was done, and on whose word", self._audit),
                Command("help", "All commands", self._help),
                Command("start", "What I can do", self._start),
            ],
            actions={_SETTING: self._on_setting},
        )
        self.menu = [command for feature in (*features, self.feature) for command in feature.commands]

    async def _start(self, request: Request) -> None:
        text = lines(
            "I am your secretary. Write to me as you would to a person:",
            lines(*(f"“{example}”" for example in _EXAMPLES)),
            _CAPTURE,
            "No mail leaves and no event changes until you tap its card.",
            f"Your time zone is {request.zone.key}; /timezone changes it. /help lists every command.",
            between="\n\n",
        )
        async with request.write() as tx:
            await request.show(tx, Message(text))
            await scheduler.put(tx, quiet_hours.FIRST_CHAT, "", tx.now)

    async def _help(self, request: Request) -> None:
        rows = lines(*(f"/{command.name} – {command.summary}" for command in self.menu))
        receipts = "A message that starts with a receipt symbol is written by code, and reports what really happened."
        words = "Ask in your own words about reminders, calendar, mail and notes."
        text = lines(words, _CAPTURE, lines("These commands need no model:", rows), receipts, between="\n\n")
        await request.reply(Message(text))

    async def _status(self, request: Request) -> None:
        rows = [f"{self._channel.name}: {self._channel.problem or 'connected'}"]
        for feature in self._features:
            rows += await feature.status() if feature.status else []
        faults = await _faults(self._db.read, self._db.clock.now() - 7 * DAY)
        rows.append(f"Health: {'; '.join(faults)}. The log says why." if faults else "Health: all well")
        await request.reply(Message(lines(bold("Status"), *rows)))

    async def _audit(self, request: Request) -> None:
        rows = [
            f"{show_brief(entry.at, request.zone)} · {entry.actor} · {entry.action}: {entry.outcome} {entry.subject}"
            for entry in await audit.newest(self._db.read, AUDIT_LINES)
        ]
        await request.reply(Message(lines(bold("Latest actions"), *rows) if rows else "Nothing has been done yet."))

    async def _settings(self, request: Request) -> None:
        name, value = [*re.split(r"\s*=\s*|\s+", request.text, maxsplit=1), ""][:2]
        if name and name.lower() not in self._preferences:
            raise invalid(f"There is no such setting. Choose from: {', '.join(self._preferences)}.")
        await self._show_settings(request, name.lower(), value)

    async def _on_setting(self, request: Request) -> None:
        await self._show_settings(request, request.data.get("name", ""), request.data.get("value", ""))

    async def _show_settings(self, request: Request, name: str, value: str) -> None:
        async with request.write() as tx:
            if not (preference := self._preferences.get(name)):
                await request.show(tx, await self._overview(tx))
            elif value:
                changed = f"{preference.label}: {await preference.set(tx, value)}"
                await request.show(tx, Message(changed, [[Button("All settings", _SETTING)]], receipt=True))
            else:
                current = preference.show(await preference.get(tx))
                text = lines(f"{preference.label}: {current}", join("Or type ", code(f"/settings {name} {current}")))
                choices = (Button(each, _SETTING, {"name": name, "value": each}) for each in preference.suggestions)
                await request.show(tx, Message(text, [*in_rows(choices, 4), [Button("Back", _SETTING)]]))

    async def _overview(self, db: Reader) -> Message:
        preferences = sorted(self._preferences.values(), key=lambda each: each.label)
        rows = [join(f"{each.label}: {each.show(await each.get(db))} (", code(each.name), ")") for each in preferences]
        buttons = in_rows((Button(each.label, _SETTING, {"name": each.name}) for each in preferences), 2)
        hint = join("Tap one, or type ", code("/settings name value"), ". /timezone sets the time zone.")
        return Message(lines(bold("Settings"), *rows, "", hint), buttons)


async def _faults(db: Reader, since: datetime) -> list[str]:
    faults = [f"{kind} keeps failing" for kind in await scheduler.failing(db)]
    if undelivered := await outbox.parked(db, since):
        faults.append(f"{count(undelivered, 'message')} could not be delivered")
    if unserved := await inbox.parked(db, since):
        faults.append(f"{count(unserved, 'request')} set aside")
    return faults
