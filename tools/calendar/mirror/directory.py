"""Which calendars there are, the role of each, and where new events go."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from tools.calendar.mirror import store
from tools.calendar.model.events import Calendar, CalendarInfo, Role
from tools.calendar.provider import LOCAL, google_number
from tools.core.ids import fingerprint
from tools.core.storage import app_state
from tools.core.storage.db import Reader, Tx, optional_instant
from tools.core.text.clean import is_address

# Holds a calendar's id, or a provider's key for its primary calendar.
_DEFAULT = "calendar.default"


@dataclass(frozen=True)
class Listed:
    calendar: Calendar
    checkpoint: str | None
    synced_at: datetime | None
    complete: bool


async def listed(db: Reader) -> list[Listed]:
    found = []
    for row in await db.all("SELECT * FROM calendars WHERE account IS NOT NULL ORDER BY rowid"):
        info = CalendarInfo.model_validate_json(row["info"])
        role = Role(row["chosen_role"] or info.role)
        calendar = Calendar(id=row["id"], provider=row["provider"], account=row["account"], role=role, info=info)
        found.append(Listed(calendar, row["token"], optional_instant(row["synced_at"]), bool(row["complete"])))
    return found


async def calendars(db: Reader) -> list[Calendar]:
    return [each.calendar for each in await listed(db)]


async def addresses(db: Reader) -> dict[str, str]:
    """By provider key, whose each Google account is. The id of a primary calendar is its owner's address."""
    primary = [each for each in await calendars(db) if each.info.primary and google_number(each.provider)]
    return {each.provider: each.info.remote.lower() for each in primary if is_address(each.info.remote)}


async def replace_all(tx: Tx, provider: str, account: str | None, infos: Sequence[CalendarInfo]) -> None:
    """Make `infos` the provider's calendars, and erase the copy of any other."""
    by_id = {f"c_{fingerprint([provider, info.remote])[:8]}": info for info in infos}
    dropped = await tx.all(
        "UPDATE calendars SET account = NULL, info = '{}', token = NULL, synced_at = NULL, complete = 0"
        " WHERE provider = ? AND account IS NOT NULL AND id NOT IN (SELECT value FROM json_each(?)) RETURNING id",
        provider,
        json.dumps(list(by_id)),
    )
    for (calendar_id,) in dropped:
        await store.clear(tx, calendar_id)
    await tx.run_many(
        "INSERT INTO calendars (id, provider, account, info) VALUES (?, ?, ?, ?)"
        " ON CONFLICT DO UPDATE SET account = excluded.account, info = excluded.info",
        [(calendar_id, provider, account, info.model_dump_json()) for calendar_id, info in by_id.items()],
    )


async def note_progress(tx: Tx, calendar: Calendar, checkpoint: str, *, complete: bool) -> bool:
    """False if the calendar has been dropped since it was read, so that nothing of it may be stored."""
    sql = "UPDATE calendars SET token = ?, complete = ?, synced_at = ? WHERE id = ? AND account = ? RETURNING 1"
    return await tx.one(sql, checkpoint, complete, tx.now, calendar.id, calendar.account) is not None


async def start_over(tx: Tx, calendar: Calendar) -> None:
    await tx.run("UPDATE calendars SET token = NULL WHERE id = ?", calendar.id)


async def set_role(tx: Tx, calendar_id: str, role: Role) -> None:
    await tx.run("UPDATE calendars SET chosen_role = ? WHERE id = ?", role, calendar_id)


async def undecided(db: Reader) -> list[Calendar]:
    """Those that the owner has neither given a role nor been asked about."""
    ids = {id_ for (id_,) in await db.all("SELECT id FROM calendars WHERE chosen_role IS NULL AND NOT asked")}
    return [each for each in await calendars(db) if each.id in ids]


async def note_asked(tx: Tx, asked: Sequence[Calendar]) -> None:
    await tx.run_many("UPDATE calendars SET asked = 1 WHERE id = ?", [(each.id,) for each in asked])


async def set_default(tx: Tx, calendar_or_provider: str) -> None:
    await app_state.put(tx, _DEFAULT, calendar_or_provider)


async def default_name(db: Reader) -> str:
    return await app_state.get(db, _DEFAULT) or ""


def default_among(known: Sequence[Calendar], name: str) -> Calendar | None:
    """The calendar that the owner chose, else the primary one of the account connected last, else the likeliest."""
    usable = [each for each in known if each.info.writable and each.role != Role.HIDDEN]
    return max(
        usable,
        key=lambda c: (c.id == name, c.provider == name, c.role == Role.MINE, c.provider != LOCAL, c.info.primary),
        default=None,
    )
