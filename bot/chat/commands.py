"""The commands that speak for all features: /status, /settings and /audit."""

import re
from datetime import datetime
from typing import Any

from bot.chat import audit_view, inbox
from bot.chat.channel import Channel
from bot.chat.setting_tool import SettingSet
from bot.chat.welcome import connected_accounts
from tools.core.accounts import Area
from tools.core.errors import invalid
from tools.core.feature import Command, Feature, OnTap, Request
from tools.core.jobs import scheduler
from tools.core.open_items import collector
from tools.core.open_items.item import ItemKind, ItemSource, Look, OpenItem, fault
from tools.core.outbox import outbox
from tools.core.outbox.message import Message, bold, code, in_rows, join, lines, tr_rich
from tools.core.registry import Registry
from tools.core.storage import audit
from tools.core.storage.db import Database, Reader
from tools.core.storage.preferences import ChooseSetting, Preference
from tools.core.text.catalogues import ENGLISH
from tools.core.text.i18n import current_language, deferred, ntr, tr
from tools.core.text.language import LANGUAGE, MENU_JOB, stored_language
from tools.core.text.typed import flat
from tools.core.time.times import DAY

AUDIT_LINES = 20


# The model has tools for what these do, or the secretary names them itself when their time comes.
_NEVER_NEEDED = ("start", "stop", "remind", "note", "today", "tomorrow", "calendar_done")


class GeneralCommands:
    def __init__(self, db: Database, channel: Channel, registry: Registry) -> None:
        self._db = db
        self._channel = channel
        self._registry = registry
        self.feature = Feature(
            commands=[
                Command("status", deferred("Connections, health and today's spend"), self._status),
                Command("settings", deferred("See and change settings"), self._settings),
                Command("audit", deferred("What was done, and on whose word"), self._audit),
            ],
            tools=[SettingSet(db, registry.preferences)],
            preferences=[LANGUAGE],
            jobs=[scheduler.JobKind(MENU_JOB, self._publish_menu)],
            prompt=self._prompt,
            actions=[OnTap(ChooseSetting, self._on_setting)],
            open_items=ItemSource("jobs", deferred("my jobs"), self._failing_jobs),
        )

    async def _prompt(self) -> str:
        commands = " ".join(f"/{name}" for name in self._registry.commands if name not in _NEVER_NEEDED)
        section = f"Commands that you can point the owner to: {commands}"
        # A button's request or a routine may hold no words of the owner's to tell it by.
        language = await stored_language(self._db.read)
        if language is not ENGLISH:
            section += f"\nThe owner reads {language.english_name}."
        return section

    async def _publish_menu(self, job: scheduler.Job) -> None:
        await self._channel.publish_menu(list(self._registry.commands.values()))

    async def _status(self, request: Request) -> None:
        rows = [tr("{service}: connected", service=self._channel.name)]
        if self._channel.problem:
            rows = [f"{self._channel.name}: {self._channel.problem}"]
        for feature in self._registry.features:
            if feature.status:
                rows += await feature.status()
        now = self._db.clock.now()
        items = await collector.collect(self._registry, Look(now, request.zone, sync=False))
        warnings = [f"⚠️ {item.line}" for item in items if item.kind == ItemKind.FAULT]
        rows += warnings
        if mishaps := await _mishaps(self._db.read, now - 7 * DAY):
            rows += mishaps
        elif not warnings and not self._channel.problem:
            rows.append(_all_well({account.area for account in await connected_accounts(self._registry)}))
        await request.reply(Message(lines(bold(tr("Status")), *rows), outside=bool(warnings)))

    async def _failing_jobs(self, look: Look) -> list[OpenItem]:
        failing = await scheduler.failing(self._db.read)
        return [fault(tr("My job “{job}” keeps failing. The log says why.", job=kind), look.now) for kind in failing]

    async def _audit(self, request: Request) -> None:
        entries = await audit.newest(self._db.read, AUDIT_LINES)
        await request.reply(audit_view.listing(entries, self._registry.preferences, request.zone))

    async def _settings(self, request: Request) -> None:
        name, value = self._setting_in(request.text) if request.text else ("", "")
        await self._show_settings(request, name, value)

    def _setting_in(self, typed: str) -> tuple[str, str]:
        """The name of the setting that it begins with, by name or by label, and the rest."""
        preferences = self._registry.preferences
        names = {flat(tr(each.label)): each.name for each in preferences.values()}
        names |= {name: name for name in preferences}
        for called in sorted(names, key=len, reverse=True):
            if found := re.match(rf"{re.escape(called)}(?:\s*=\s*|\s+|$)", flat(typed)):
                return names[called], typed[found.end() :]
        raise invalid(tr("There is no such setting. Choose from: {names}.", names=", ".join(preferences)))

    async def _on_setting(self, request: Request, tapped: ChooseSetting) -> None:
        await self._show_settings(request, tapped.name, tapped.value)

    async def _show_settings(self, request: Request, name: str, value: str) -> None:
        preference = self._registry.preferences.get(name)
        async with request.write() as tx:
            if preference is None:
                await request.show(tx, await self._overview(tx))
            elif value:
                shown = await preference.set(tx, value)
                changed = f"{tr(preference.label)}: {shown}"
                await request.show(tx, Message(changed, [[ChooseSetting().button(tr("All settings"))]], receipt=True))
            else:
                await request.show(tx, await _choices(tx, preference))

    async def _overview(self, db: Reader) -> Message:
        rows = []
        buttons = []
        for each in sorted(self._registry.preferences.values(), key=lambda each: tr(each.label)):
            rows.append(join(f"{tr(each.label)}: {each.show(await each.get(db))} (", code(each.name), ")"))
            buttons.append(ChooseSetting(name=each.name).button(tr(each.label)))
        hint = tr_rich(
            "Tap one, or type {command}. /timezone sets the time zone.", command=code("/settings brief 07:00")
        )
        return Message(lines(bold(tr("Settings")), *rows, "", hint), in_rows(buttons, 2))


async def _choices(db: Reader, preference: Preference[Any]) -> Message:
    current = preference.show(await preference.get(db))
    typed = tr_rich("Or type {command}", command=code(f"/settings {preference.name} {current}"))
    choices = (
        ChooseSetting(name=preference.name, value=each).button(_label(preference, each))
        for each in preference.suggestions
    )
    back = ChooseSetting().button(tr("Back"))
    return Message(lines(f"{tr(preference.label)}: {current}", typed), [*in_rows(choices, 4), [back]])


def _label(preference: Preference[Any], suggestion: str) -> str:
    if current_language() is ENGLISH and preference is not LANGUAGE:
        return suggestion
    return preference.show(preference.parse(suggestion))


def _all_well(connected: set[Area]) -> str:
    """It says what that does not cover, and asks for nothing: the owner may want no account."""
    if not connected:
        return tr("Health: all well, but I watch no mailbox and no calendar account")
    if Area.MAIL not in connected:
        return tr("Health: all well, but I watch no mailbox")
    if Area.CALENDAR not in connected:
        return tr("Health: all well, but I watch no calendar account")
    return tr("Health: all well")


async def _mishaps(db: Reader, since: datetime) -> list[str]:
    """These were told when they happened."""
    rows = []
    if undelivered := await outbox.parked(db, since):
        row = ntr(
            "Health: {n} message could not be delivered. The log says why.",
            "Health: {n} messages could not be delivered. The log says why.",
            undelivered,
        )
        rows.append(row)
    if unserved := await inbox.parked(db, since):
        row = ntr(
            "Health: {n} request set aside. The log says why.",
            "Health: {n} requests set aside. The log says why.",
            unserved,
        )
        rows.append(row)
    return rows
