"""Who sent a mail: VIPs, muted senders, and how that moves its kind. Only an authenticated sender gains anything."""

import json
from collections.abc import Collection
from enum import StrEnum

from tools.core.storage.db import Reader, Tx
from tools.people.contacts.store import SAVED_ADDRESSES


class SenderRule(StrEnum):
    VIP = "vip"
    MUTE = "mute"


_RULE = "(SELECT rule FROM mail_senders WHERE address = sender)"
# SQL for whether the owner knows a mail's sender, and for whether it surely is from that person.
KNOWN = f"({_RULE} IS 'vip' OR sender IN (SELECT address FROM mail_people) OR sender IN ({SAVED_ADDRESSES}))"
TRUSTED = f"(authentic AND {KNOWN})"
_RANKED = f"""UPDATE mail SET kind = CASE
    WHEN own THEN judged
    WHEN {_RULE} = 'mute' OR ruled = 'mute' THEN 'bulk'
    WHEN invitation = 'settled' AND judged != 'bulk' THEN 'fyi'
    WHEN judged IN ('fyi', 'bulk') AND authentic AND NOT automatic AND {_RULE} = 'vip' THEN 'important'
    WHEN judged IN ('fyi', 'bulk') AND ruled = 'vip' THEN 'important'
    WHEN judged = 'fyi' AND NOT automatic AND NOT aside AND {TRUSTED} THEN 'important'
    ELSE judged END"""


async def rule_for(db: Reader, address: str) -> SenderRule | None:
    rule = await db.value("SELECT rule FROM mail_senders WHERE address = ?", address)
    return SenderRule(rule) if rule else None


async def with_rules(db: Reader) -> list[tuple[str, SenderRule]]:
    """The VIPs' addresses, and then the muted ones."""
    rows = await db.all("SELECT address, rule FROM mail_senders ORDER BY rule DESC, address")
    return [(address, SenderRule(rule)) for address, rule in rows]


async def set_rule(tx: Tx, address: str, rule: SenderRule | None) -> None:
    await tx.run("DELETE FROM mail_senders WHERE address = ?", address)
    if rule:
        await tx.run("INSERT INTO mail_senders VALUES (?, ?)", address, rule)
    await rank_from(tx, [address])


async def rank(tx: Tx, keys: Collection[int]) -> None:
    await tx.run(f"{_RANKED} WHERE key IN (SELECT value FROM json_each(?))", json.dumps(list(keys)))


async def rank_from(tx: Tx, addresses: Collection[str]) -> None:
    await tx.run(f"{_RANKED} WHERE sender IN (SELECT value FROM json_each(?))", json.dumps(list(addresses)))
