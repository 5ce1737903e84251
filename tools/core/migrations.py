"""The schema, as an append-only list. A released migration is never edited."""

from importlib.resources import files

import aiosqlite

from tools.core.errors import StartError

MIGRATIONS = (
    "001_core.sql",
    "002_chat.sql",
    "003_reminders.sql",
    "004_calendar.sql",
    "005_privacy.sql",
    "006_mail.sql",
    "007_mail_writing.sql",
    "008_notes.sql",
    "009_capture.sql",
    "010_attention.sql",
    "011_suggestions.sql",
    "012_routines.sql",
    "013_door.sql",
)


async def migrate(connection: aiosqlite.Connection) -> None:
    [[version]] = await connection.execute_fetchall("PRAGMA user_version")
    if version > len(MIGRATIONS):
        raise StartError("WORKSPACE_DIR holds a database from a newer secretary: upgrade this one.")
    for number, name in enumerate(MIGRATIONS[version:], version + 1):
        script = (files("tools.core") / "schema" / name).read_text(encoding="utf-8")
        await connection.executescript(f"BEGIN IMMEDIATE; {script}; PRAGMA user_version = {number}; COMMIT;")
