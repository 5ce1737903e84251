"""`setting_set`: the harmless preferences, changed in words."""

from collections.abc import Mapping, Sequence
from datetime import timedelta
from typing import Annotated, Any
from zoneinfo import ZoneInfo

from pydantic import Field

from tools.core.errors import Code, Failure
from tools.core.outbox.message import Text, bold, lines
from tools.core.outbox.quiet_hours import QUIET
from tools.core.storage.db import Database, Reader, Tx
from tools.core.storage.preferences import Preference
from tools.core.text.i18n import deferred, tr
from tools.core.time.hours import Hours, show_clock
from tools.core.time.times import DAY
from tools.core.tool import Change, Choice, Context, Json, LocalWrite, Outcome, Tap, WriteArguments

_TIMES_OF_DAY = ("brief", "digests")
_OFF_AT_ZERO = ("nudge", "alert_lead", "travel_lead")
# The tool offers those of them that a feature defines.
HARMLESS = ("language", QUIET.name, *_TIMES_OF_DAY, *_OFF_AT_ZERO, "working_hours", "working_days", "buffer")


class SettingArguments(WriteArguments):
    name: str
    value: Annotated[str, Field(coerce_numbers_to_str=True, max_length=200)]


class SettingChange(Change):
    name: str
    # Both as a preference is stored.
    value: str
    was: str
    # An Undo must not take back a later change.
    is_undo: bool = False


class SettingSet(LocalWrite[SettingArguments, SettingChange]):
    name = "setting_set"
    description = "Replace a preference. Values: 06:30; 09:00, 15:00; 22:00-07:00; Mon-Fri; minutes (nudge: days); off."
    unlisted = ("replaces",)
    arguments = SettingArguments
    change = SettingChange
    # No door token can hold it.
    scope = "settings:write"
    group = "settings"
    not_done = deferred("I did not change the setting.")

    def __init__(self, db: Database, preferences: Mapping[str, Preference[Any]]) -> None:
        self._db = db
        self._preferences = preferences

    @property
    def _names(self) -> list[str]:
        return [name for name in HARMLESS if name in self._preferences]

    def schema(self) -> Json:
        schema = super().schema()
        schema["properties"] |= {"name": {"type": "string", "enum": self._names}, "value": {"type": "string"}}
        return schema

    async def plan(self, arguments: SettingArguments, context: Context) -> SettingChange:
        if arguments.name not in self._names:
            hint = f"name is one of {', '.join(self._names)}. Only the owner changes any other, in /settings."
            raise Failure(Code.INVALID, tr("I cannot change that one. See /settings."), hint=hint)
        preference = self._preferences[arguments.name]
        value = preference.encode(preference.parse(arguments.value))
        return SettingChange(
            name=preference.name, value=value, was=preference.encode(await preference.get(self._db.read))
        )

    def tap_for(self, change: SettingChange) -> Tap:
        preference = self._preferences[change.name]
        if _silences(change.name, preference.decode(change.was), preference.decode(change.value)):
            return Tap.WITH_OUTSIDE_TEXT
        return Tap.NEVER

    def name_of(self, change: SettingChange, zone: ZoneInfo) -> str:
        return tr(self._preferences[change.name].label)

    def summary(self, change: SettingChange, zone: ZoneInfo) -> str:
        preference = self._preferences[change.name]
        return f"{tr(preference.label)}: {preference.show(preference.decode(change.value))}"

    def card(self, change: SettingChange, zone: ZoneInfo) -> Text:
        preference = self._preferences[change.name]
        before = tr("Until now: {value}", value=preference.show(preference.decode(change.was)))
        return lines(bold(tr("⚙️ Change this setting?")), self.summary(change, zone), before)

    def choices(self, changes: Sequence[Change]) -> Sequence[Choice]:
        return [Choice("save", tr("Save"))]

    async def apply(self, tx: Tx, change: SettingChange, zone: ZoneInfo) -> Outcome:
        preference = self._preferences[change.name]
        old = await preference.get(tx)
        new = preference.decode(change.value)
        if change.is_undo and old != preference.decode(change.was):
            sentence = tr("It has been changed since, and stays at {value}.", value=preference.show(old))
            raise Failure(Code.VERSION_CONFLICT, sentence)
        if new != old:
            await preference.put(tx, new)
        held = await _held(tx, new) if change.name in _TIMES_OF_DAY else []
        back = SettingChange(name=change.name, value=preference.encode(old), was=change.value, is_undo=True)
        return Outcome(
            receipt=lines(self.summary(change, zone), *held),
            item={"name": change.name, "value": preference.show(new), "was": preference.show(old)},
            undo=self.planned(back),
            unchanged=new == old,
        )


def _silences(name: str, old: Any, new: Any) -> bool:
    """Whether the owner will be told less."""
    if name == QUIET.name:
        day = (timedelta(minutes=minute) for minute in range(24 * 60))
        return any(_covers(new, time) and not _covers(old, time) for time in day)
    if name in _TIMES_OF_DAY:
        return len(new) < len(old)
    return name in _OFF_AT_ZERO and bool(old) and not new


def _covers(hours: Hours | None, time: timedelta) -> bool:
    return hours is not None and (time - hours[0]) % DAY < hours[1] - hours[0]


async def _held(db: Reader, times: Sequence[timedelta]) -> list[str]:
    quiet = await QUIET.get(db)
    if quiet is None:
        return []
    return [
        tr("{time} is in your quiet hours, so it waits until {end}.", time=show_clock(time), end=show_clock(quiet[1]))
        for time in times
        if _covers(quiet, time)
    ]
