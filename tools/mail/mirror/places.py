"""Where each mail is at its provider. A place whose mail is not known yet is also the queue of what to fetch."""

from collections.abc import Collection, Container, Mapping, Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from tools.core.storage.db import AMONG, Reader, Tx
from tools.mail.mirror import copies, depth
from tools.mail.provider import MIRRORED, MailboxChanges, Place
from tools.mail.store import key_at

# So many of a listing's newest are fetched at once, and the rest in the background.
EAGER = 20
MOST_FAILURES = 5
# The ref of a mail that came as a file, or of one that we sent until the provider's copy of it is seen.
PROVISIONAL = "own:"
FOUND_KEPT = timedelta(days=7)

# A provider may list a day more than it was asked for, and that must not be dropped and fetched in turns.
_SLACK = timedelta(days=2)
_AT_PROVIDER = f"ref NOT LIKE '{PROVISIONAL}%'"


class LoadProgress(NamedTuple):
    loaded: int
    waiting: int
    # These have failed so often that they are only tried now and then.
    set_aside: int


class Places:
    """Those of one account."""

    def __init__(self, account: int) -> None:
        self._account = account

    async def follow(self, tx: Tx, changes: MailboxChanges, backfill: Container[str]) -> None:
        """`backfill` has the refs of mail that is no news."""
        listed = {place.ref: place for place in (*changes.changed, *changes.present)}
        sql = "SELECT ref, folder, unread, starred FROM mail_places WHERE account = ?"
        if changes.whole:
            rows = await tx.all(f"{sql} AND folder != 'spam' AND {_AT_PROVIDER}", self._account)
        else:
            rows = await tx.all(f"{sql} AND ref {AMONG}", self._account, listed)
        known = {row["ref"]: Place(*row) for row in rows}
        await self.drop(tx, [*changes.gone, *(known.keys() - listed.keys())])
        await self.update(tx, [place for ref, place in listed.items() if known.get(ref, place) != place])
        await self._queue(tx, [place for place in changes.present if place.ref not in known], backfill)

    async def _queue(self, tx: Tx, newest_first: Sequence[Place], backfill: Container[str]) -> None:
        rows = [
            (self._account, place.ref, place.folder, place.unread, place.starred, number < EAGER, place.ref in backfill)
            for number, place in enumerate(newest_first)
        ]
        await tx.run_many(
            "INSERT OR REPLACE INTO mail_places (account, ref, folder, unread, starred, eager, backfill)"
            " VALUES (?, ?, ?, ?, ?, ?, ?)",
            reversed(rows),
        )

    async def update(self, tx: Tx, changed: Sequence[Place]) -> None:
        await self.drop(tx, [place.ref for place in changed if place.folder not in MIRRORED])
        kept = [place for place in changed if place.folder in MIRRORED]
        if not kept:
            return
        keys = await self.mail_at(tx, [place.ref for place in kept])
        # A mail that comes out of spam is fetched anew, since only then does it join its thread.
        await tx.run_many(
            "UPDATE mail_places SET folder = ?, unread = ?, starred = ?, mail = iif(folder = 'spam', NULL, mail),"
            " eager = 1 WHERE account = ? AND ref = ?",
            [(place.folder, place.unread, place.starred, self._account, place.ref) for place in kept],
        )
        await sum_up(tx, keys)

    async def moved(self, tx: Tx, mail_id: str, ref: str, place: Place) -> None:
        """Follow a change of our own. A mail that comes out of spam is left for ingest."""
        # +folder: go by the id.
        sql = "SELECT key FROM mail JOIN mail_texts USING (key) WHERE id = ? AND +folder IS NOT 'spam'"
        key = await tx.value(sql, mail_id)
        if place.ref != ref:
            await self.drop(tx, [ref])
        if key and place.folder in MIRRORED:
            await self.put(tx, place, key)
        await self.update(tx, [place])

    async def drop(self, tx: Tx, refs: Sequence[str]) -> None:
        if refs:
            await self._drop_where(tx, f"ref {AMONG}", refs)

    async def drop_spam(self, tx: Tx, kept: Sequence[str]) -> None:
        await self._drop_where(tx, f"folder = 'spam' AND ref NOT {AMONG}", kept)

    async def hold(self, tx: Tx, mail_ids: Collection[str]) -> None:
        """Keep these for another week whatever their age, as if a search had found them."""
        theirs = f"mail IN (SELECT key FROM mail WHERE id {AMONG})"
        sql = f"UPDATE mail_places SET found_at = ? WHERE account = ? AND {theirs} AND {_AT_PROVIDER}"
        await tx.run(sql, tx.now, self._account, mail_ids)

    async def drop_old(self, tx: Tx) -> None:
        """Let go of what has left the window. What a search found, or came as a file, stays for a while."""
        horizon = key_at(tx.now - await depth.kept(tx) - _SLACK)
        await self._drop_where(tx, "found_at IS NULL AND mail < ?", horizon)
        found_long_ago = f"found_at < ? AND (mail < ? OR folder = 'spam' OR NOT {_AT_PROVIDER})"
        await self._drop_where(tx, found_long_ago, tx.now - FOUND_KEPT, horizon)

    async def drop_all(self, tx: Tx) -> None:
        await self._drop_where(tx, "true")

    async def _drop_where(self, tx: Tx, condition: str, *values: object) -> None:
        sql = f"DELETE FROM mail_places WHERE account = ? AND {condition} RETURNING mail"
        dropped = await tx.all(sql, self._account, *values)
        await sum_up(tx, {key for (key,) in dropped if key})

    async def put(self, tx: Tx, place: Place, key: int) -> None:
        """Note a place that no listing gave us. One that is queued already stays a listed one."""
        sql = (
            "INSERT INTO mail_places (account, ref, mail, folder, unread, starred, found_at)"
            " VALUES (?, ?, ?, ?, ?, ?, ?)"
            " ON CONFLICT (ref, account) DO UPDATE SET mail = excluded.mail, folder = excluded.folder"
        )
        await tx.run(sql, self._account, place.ref, key, place.folder, place.unread, place.starred, tx.now)

    async def fill(self, tx: Tx, keys: Mapping[str, int]) -> None:
        """Give these refs their mail."""
        sql = "UPDATE mail_places SET mail = ? WHERE account = ? AND ref = ?"
        await tx.run_many(sql, [(key, self._account, ref) for ref, key in keys.items()])

    async def mail_at(self, db: Reader, refs: Sequence[str]) -> list[int]:
        sql = f"SELECT mail FROM mail_places WHERE account = ? AND mail IS NOT NULL AND ref {AMONG}"
        return [key for (key,) in await db.all(sql, self._account, refs)]

    async def unknown(self, db: Reader, refs: Sequence[str]) -> list[str]:
        loaded = "SELECT 1 FROM mail_places WHERE account = ? AND ref = value AND mail"
        sql = f"SELECT value FROM json_each(?) WHERE NOT EXISTS ({loaded})"
        return [ref for (ref,) in await db.all(sql, refs, self._account)]

    async def ref_of(self, db: Reader, key: int) -> str | None:
        """Of several copies, the one in the inbox."""
        sql = f"SELECT ref FROM mail_places WHERE account = ? AND mail = ? AND {_AT_PROVIDER}"
        ref: str | None = await db.value(f"{sql} ORDER BY folder != 'inbox'", self._account, key)
        return ref

    async def found(self, db: Reader, now: datetime) -> list[str]:
        """The refs that a search found or that are held, as far as no listing of the window would give them."""
        sql = "SELECT ref FROM mail_places INDEXED BY mail_places_found WHERE found_at IS NOT NULL AND account = ?"
        older = f"mail < ? AND folder != 'spam' AND {_AT_PROVIDER}"
        horizon = key_at(now - await depth.kept(db) + _SLACK)
        return [ref for (ref,) in await db.all(f"{sql} AND {older}", self._account, horizon)]

    async def wanted(self, db: Reader, limit: int, *, eager: bool) -> list[str]:
        """What to fetch next. One that has failed goes to the back, and is not hurried any more."""
        which = "failures = 0 AND eager" if eager else f"failures < {MOST_FAILURES}"
        sql = (
            f"SELECT ref FROM mail_places WHERE account = ? AND mail IS NULL AND {which}"
            " ORDER BY failures, eager DESC, position DESC LIMIT ?"
        )
        return [ref for (ref,) in await db.all(sql, self._account, limit)]

    async def lacks_any(self, db: Reader) -> bool:
        return (
            await db.one("SELECT 1 FROM mail_places WHERE account = ? AND mail IS NULL LIMIT 1", self._account)
            is not None
        )

    async def is_loading(self, db: Reader) -> bool:
        return bool(await self.wanted(db, 1, eager=False))

    async def is_backfill(self, db: Reader, refs: Sequence[str]) -> dict[str, bool]:
        """For those of `refs` that are still wanted."""
        # +mail: look up these few refs, and do not walk the whole queue.
        sql = f"SELECT ref, backfill FROM mail_places WHERE account = ? AND +mail IS NULL AND ref {AMONG}"
        return {ref: bool(backfill) for ref, backfill in await db.all(sql, self._account, refs)}

    async def note_failure(self, tx: Tx, ref: str) -> None:
        sql = "UPDATE mail_places SET failures = failures + 1 WHERE account = ? AND ref = ?"
        await tx.run(sql, self._account, ref)

    async def any_set_aside(self, db: Reader) -> bool:
        sql = "SELECT 1 FROM mail_places WHERE account = ? AND mail IS NULL AND failures >= ? LIMIT 1"
        return await db.one(sql, self._account, MOST_FAILURES) is not None

    async def allow_one_more_try(self, tx: Tx) -> None:
        sql = "UPDATE mail_places SET failures = ?2 - 1 WHERE account = ?1 AND mail IS NULL AND failures >= ?2"
        await tx.run(sql, self._account, MOST_FAILURES)

    async def progress(self, db: Reader) -> LoadProgress:
        sql = (
            "SELECT count(mail), total(mail IS NULL AND failures < ?2), total(mail IS NULL AND failures >= ?2)"
            " FROM mail_places WHERE account = ?1 AND folder != 'spam'"
        )
        [counts] = await db.all(sql, self._account, MOST_FAILURES)
        return LoadProgress(*map(int, counts))


async def sum_up(tx: Tx, keys: Collection[int]) -> None:
    """Set each mail's folder and flags from its places. What came in is no sent mail, wherever Gmail files it."""
    its = "FROM mail_places WHERE mail_places.mail = mail.key"
    folders = f"SELECT iif(folder = 'sent' AND NOT mail.own, 'archive', folder) AS it {its}"
    first = f"SELECT it FROM ({folders}) ORDER BY instr('sent inbox archive spam', it) LIMIT 1"
    if keys:
        await tx.run(
            f"UPDATE mail SET folder = ({first}),"
            f" was_in_inbox = was_in_inbox OR EXISTS (SELECT 1 {its} AND folder = 'inbox'),"
            f" (unread, starred) = (SELECT total(unread) > 0, total(starred) > 0 {its}) WHERE key {AMONG}",
            keys,
        )
        await copies.choose(tx, keys)
