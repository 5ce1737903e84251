"""Where each mail is at the provider. A place whose mail is not known yet is also the queue of what to fetch."""

import json
from collections.abc import Collection, Sequence
from datetime import timedelta

from tools.core.storage.db import Reader, Tx
from tools.mail.provider import MIRRORED, MailboxChanges, Place
from tools.mail.store import WINDOW, key_at

# So many of a listing's newest are fetched at once, and the rest in the background.
EAGER = 20
MOST_FAILURES = 5
# The ref of a mail that came as a file, or of one that we sent until the provider's copy of it is seen.
PROVISIONAL = "own:"
FOUND_KEPT = timedelta(days=7)
# A provider may list a day more than it was asked for, and that must not be dropped and fetched in turns.
_SLACK = timedelta(days=2)
_LISTED = "IN (SELECT value FROM json_each(?))"


async def follow(tx: Tx, changes: MailboxChanges, *, backfill: bool) -> None:
    listed = {place.ref: place for place in (*changes.changed, *changes.present)}
    sql, columns = "SELECT ref, folder, unread, starred FROM mail_places WHERE", ("folder", "unread", "starred")
    if changes.whole:
        rows = await tx.all(f"{sql} folder != 'spam' AND ref NOT LIKE '{PROVISIONAL}%'")
    else:
        rows = await tx.all(f"{sql} ref {_LISTED}", json.dumps(list(listed)))
    known = {row["ref"]: Place(row["ref"], *(row[name] for name in columns)) for row in rows}
    await drop(tx, [*changes.gone, *(known.keys() - listed.keys())])
    await update(tx, [place for ref, place in listed.items() if known.get(ref, place) != place])
    new = [place for place in changes.present if place.ref not in known]
    await tx.run_many(
        "INSERT OR REPLACE INTO mail_places (ref, folder, unread, starred, eager, backfill) VALUES (?, ?, ?, ?, ?, ?)",
        [(p.ref, p.folder, p.unread, p.starred, n < EAGER, backfill) for n, p in reversed(list(enumerate(new)))],
    )


async def update(tx: Tx, changed: Sequence[Place]) -> None:
    await drop(tx, [place.ref for place in changed if place.folder not in MIRRORED])
    if kept := [place for place in changed if place.folder in MIRRORED]:
        # A mail that comes out of spam is fetched anew, since only then does it join its thread.
        sql = "UPDATE mail_places SET folder = ?, unread = ?, starred = ?, mail = iif(folder = 'spam', NULL, mail),"
        keys = await mail_at(tx, [place.ref for place in kept])
        await tx.run_many(f"{sql} eager = 1 WHERE ref = ?", [(p.folder, p.unread, p.starred, p.ref) for p in kept])
        await sum_up(tx, keys)


async def moved(tx: Tx, mail_id: str, ref: str, place: Place) -> None:
    """Follow a change of our own. A mail that comes out of spam is left for ingest."""
    sql = "SELECT key FROM mail JOIN mail_texts USING (key) WHERE id = ? AND +folder IS NOT 'spam'"
    key = await tx.value(sql, mail_id)
    if place.ref != ref:
        await drop(tx, [ref])
    if key and place.folder in MIRRORED:
        await put(tx, place, key)
    await update(tx, [place])


async def drop(tx: Tx, refs: Sequence[str]) -> None:
    if refs:
        await _drop_where(tx, f"ref {_LISTED}", json.dumps(list(refs)))


async def drop_spam(tx: Tx, kept: Sequence[str]) -> None:
    await _drop_where(tx, f"folder = 'spam' AND ref NOT {_LISTED}", json.dumps(list(kept)))


async def drop_old(tx: Tx) -> None:
    """Let go of what has left the window."""
    aged = "found_at IS NULL AND mail < ? OR found_at < ? AND (mail < ? OR folder = 'spam' OR ref LIKE ?)"
    horizon = key_at(tx.now - WINDOW - _SLACK)
    await _drop_where(tx, aged, horizon, tx.now - FOUND_KEPT, horizon, f"{PROVISIONAL}%")


async def drop_all(tx: Tx) -> None:
    await _drop_where(tx, "1")


async def _drop_where(tx: Tx, condition: str, *values: object) -> None:
    dropped = await tx.all(f"DELETE FROM mail_places WHERE {condition} RETURNING mail", *values)
    await sum_up(tx, {key for (key,) in dropped if key})


async def put(tx: Tx, place: Place, key: int) -> None:
    """Note a place that no listing gave us. One that is queued already stays a listed one."""
    await tx.run(
        "INSERT INTO mail_places (ref, mail, folder, unread, starred, found_at) VALUES (?, ?, ?, ?, ?, ?)"
        " ON CONFLICT (ref) DO UPDATE SET mail = excluded.mail, folder = excluded.folder",
        *(place.ref, key, place.folder, place.unread, place.starred, tx.now),
    )


async def fill(tx: Tx, ref: str, key: int) -> None:
    await tx.run("UPDATE mail_places SET mail = ? WHERE ref = ?", key, ref)


async def sum_up(tx: Tx, keys: Collection[int]) -> None:
    its = "FROM mail_places WHERE mail_places.mail = mail.key"
    if keys:
        await tx.run(
            f"UPDATE mail SET folder = (SELECT folder {its} ORDER BY instr('sent inbox archive spam', folder) LIMIT 1),"
            f" (unread, starred) = (SELECT total(unread) > 0, total(starred) > 0 {its}) WHERE key {_LISTED}",
            json.dumps(list(keys)),
        )


async def mail_at(db: Reader, refs: Sequence[str]) -> list[int]:
    sql = f"SELECT mail FROM mail_places WHERE mail IS NOT NULL AND ref {_LISTED}"
    return [key for (key,) in await db.all(sql, json.dumps(list(refs)))]


async def unknown(db: Reader, refs: Sequence[str]) -> list[str]:
    sql = "SELECT value FROM json_each(?) WHERE NOT EXISTS (SELECT 1 FROM mail_places WHERE ref = value AND mail)"
    return [ref for (ref,) in await db.all(sql, json.dumps(list(refs)))]


async def ref_of(db: Reader, key: int) -> str | None:
    """Of several copies, the one in the inbox."""
    sql = f"SELECT ref FROM mail_places WHERE mail = ? AND ref NOT LIKE '{PROVISIONAL}%' ORDER BY folder != 'inbox'"
    ref: str | None = await db.value(sql, key)
    return ref


async def found(db: Reader) -> list[str]:
    sql = (
        f"SELECT ref FROM mail_places WHERE found_at IS NOT NULL AND folder != 'spam' AND ref NOT LIKE '{PROVISIONAL}%'"
    )
    return [ref for (ref,) in await db.all(sql)]


async def wanted(db: Reader, limit: int, *, eager: bool) -> list[str]:
    """What to fetch next. One that has failed goes to the back, and is not hurried any more."""
    which = "failures = 0 AND eager" if eager else f"failures < {MOST_FAILURES}"
    sql = f"SELECT ref FROM mail_places WHERE mail IS NULL AND {which} ORDER BY failures, eager DESC, position DESC"
    return [ref for (ref,) in await db.all(f"{sql} LIMIT ?", limit)]


async def is_backfill(db: Reader, refs: Sequence[str]) -> dict[str, bool]:
    """For those of `refs` that are still wanted."""
    sql = f"SELECT ref, backfill FROM mail_places WHERE +mail IS NULL AND ref {_LISTED}"
    return {ref: bool(backfill) for ref, backfill in await db.all(sql, json.dumps(list(refs)))}


async def note_failure(tx: Tx, ref: str) -> None:
    await tx.run("UPDATE mail_places SET failures = failures + 1 WHERE ref = ?", ref)


async def any_set_aside(db: Reader) -> bool:
    """Whether some mail has failed so often that it is only tried now and then."""
    return await db.one("SELECT 1 FROM mail_places WHERE mail IS NULL AND failures >= ?", MOST_FAILURES) is not None


async def allow_one_more_try(tx: Tx) -> None:
    await tx.run("UPDATE mail_places SET failures = ?1 - 1 WHERE mail IS NULL AND failures >= ?1", MOST_FAILURES)


async def progress(db: Reader) -> tuple[int, int, int]:
    """How many are loaded, still to come, and set aside."""
    sql = "SELECT count(mail), total(mail IS NULL AND failures < ?1), total(mail IS NULL AND failures >= ?1)"
    [(loaded, waiting, failed)] = await db.all(f"{sql} FROM mail_places WHERE folder != 'spam'", MOST_FAILURES)
    return loaded, int(waiting), int(failed)
