"""The schema, as an append-only list. A released migration is never edited."""

import json
from importlib.resources import files
from pathlib import Path

import aiosqlite

from tools.core.errors import StartError
from tools.core.ids import fingerprint
from tools.core.text.i18n import deferred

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
    "014_conversations.sql",
    "015_codes.sql",
    "016_accounts.sql",
    "017_silence.sql",
    "018_sealing.sql",
    "019_owner.sql",
    "020_calendar.sql",
    "021_bookings.sql",
    "022_waste.sql",
    "023_mailboxes.sql",
    "024_people.sql",
    "025_files.sql",
    "026_mail_rules.sql",
    "027_snooze.sql",
    "028_lists.sql",
    "029_watch.sql",
    "030_parts.sql",
    "031_promises.sql",
    "032_successors.sql",
    "033_vectors.sql",
    "034_oauth.sql",
    "035_unsubscribing.sql",
    "036_reasons.sql",
)
TOO_NEW = deferred("WORKSPACE_DIR holds a database from a newer secretary: upgrade this one.")


async def migrate(connection: aiosqlite.Connection, path: Path) -> None:
    [[version]] = await connection.execute_fetchall("PRAGMA user_version")
    if version > len(MIGRATIONS):
        raise StartError(TOO_NEW)
    if 0 < version < len(MIGRATIONS):
        await _keep_copy(connection, path, version)
    # In one commit, so that an upgrade that fails leaves what the earlier release can open.
    scripts = [(files("tools.core") / "schema" / name).read_text(encoding="utf-8") for name in MIGRATIONS[version:]]
    if scripts:
        # For a migration that rewrites stored cards, which then need new fingerprints.
        await connection.create_function("fingerprint", 1, lambda text: fingerprint(json.loads(text)))
        steps = ";\n".join(scripts)
        await connection.executescript(f"BEGIN IMMEDIATE; {steps}; PRAGMA user_version = {len(MIGRATIONS)}; COMMIT;")


async def _keep_copy(connection: aiosqlite.Connection, path: Path, version: int) -> None:
    """The way back to the earlier release. It takes the place of any older such copy."""
    draft = path.with_name("upgrading.db")
    draft.unlink(missing_ok=True)
    draft.touch(mode=0o600)
    try:
        await connection.execute("VACUUM INTO ?", [str(draft)])
        older = list(path.parent.glob("before-upgrade-*.db"))
        kept = draft.replace(path.with_name(f"before-upgrade-{version}.db"))
    finally:
        draft.unlink(missing_ok=True)
    for copy in set(older) - {kept}:
        copy.unlink()
