"""Pushing a new mail to the owner at once: only a VIP's, and what is urgent today. Each is pushed once."""

import json
from collections.abc import Collection, Sequence
from datetime import timedelta
from zoneinfo import ZoneInfo

from tools.core import outbox
from tools.core.db import Tx
from tools.mail import senders, store, views
from tools.mail.letter import Authentication
from tools.mail.mirror.ingest import NEWS
from tools.mail.senders import Rule
from tools.mail.store import Sight, Verdict
from tools.mail.triage import Kind

# Anyone can call their mail urgent.
URGENT_AN_HOUR = 5


async def push(tx: Tx, keys: Sequence[int], urgent: Collection[int], zone: ZoneInfo) -> None:
    new = "may_notify AND notified_at IS NULL AND unread AND +folder = 'inbox' AND received_at > ?"
    asked = "key IN (SELECT value FROM json_each(?))"
    for mail in await store.select(tx, Sight.OWNER, f"{asked} AND {new}", json.dumps(list(keys)), tx.now - NEWS):
        rule, checked = await senders.rule_for(tx, mail.head.sender.address), mail.head.authentication
        is_vip = rule == Rule.VIP and checked == Authentication.PASS
        is_urgent = mail.key in urgent and mail.verdict == Verdict.OPEN and mail.kind != Kind.BULK
        if is_vip or (is_urgent and checked != Authentication.FAIL and await _has_room(tx)):
            await tx.run("UPDATE mail SET notified_at = ? WHERE key = ?", tx.now, mail.key)
            await outbox.send(tx, views.notice(mail, rule, zone, is_vip=is_vip))


async def _has_room(tx: Tx) -> bool:
    vips = "SELECT address FROM mail_senders WHERE rule = 'vip'"
    sql = f"SELECT count(*) FROM mail WHERE notified_at > ? AND sender NOT IN ({vips})"
    return bool(await tx.value(sql, tx.now - timedelta(hours=1)) < URGENT_AN_HOUR)
