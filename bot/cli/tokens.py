"""`secretary token create`, `list` and `revoke`. They take no lock, so they work beside a running bot."""

import argparse
import sqlite3
import sys
from collections.abc import Mapping, Sequence
from datetime import timedelta
from typing import TextIO

from bot.door import tokens
from bot.door.tokens import Grant
from bot.settings import Settings
from bot.workspace import Workspace, prepare
from tools.calendar.api import change_feed
from tools.core.caller import DOOR_SCOPES
from tools.core.errors import Failure, StartError, invalid
from tools.core.storage.db import Tx, open_database
from tools.core.text.clean import fold, one_line
from tools.core.time.clock import Clock
from tools.mail.api import mailbox_addresses
from tools.notes.api import folder

MOST_DAYS = 3650


async def manage(settings: Settings, clock: Clock, arguments: argparse.Namespace) -> None:
    """Nothing is printed until it is stored."""
    act = {"create": _create, "list": _list, "revoke": _revoke}[arguments.action]
    root = settings.workspace_dir
    is_new = not Workspace(root).database.exists()
    elsewhere = f"No secretary has run on {root}. If yours is in another folder, run this there."
    if is_new and act is _revoke:
        raise StartError(f"Nothing was revoked. {elsewhere}")
    if is_new and act is _list:
        print(elsewhere, file=sys.stderr)
        return
    try:
        async with open_database(prepare(root).database, clock) as db, db.write() as tx:
            names = {each.id: one_line(each.info.name) for each in await change_feed.calendars(tx)}
            output, remark = await act(tx, arguments, names)
    except Failure as failure:
        raise StartError(failure.message) from None
    except sqlite3.OperationalError as error:
        raise StartError(f"Nothing was changed: {error}. Try again.") from None
    _print(output, sys.stdout)
    _print(remark, sys.stderr)
    if act is _create and is_new:
        _print(elsewhere, sys.stderr)
    if act is _create and not (settings.door_port or settings.mcp_port):
        _print("The door is shut until DOOR_PORT is set.", sys.stderr)


def _print(text: str, stream: TextIO) -> None:
    if text:
        print(text, file=stream, flush=True)


async def _create(tx: Tx, asked: argparse.Namespace, names: Mapping[str, str]) -> tuple[str, str]:
    scopes = tokens.parse_scopes(" ".join(asked.scope))
    if not scopes:
        raise invalid(f"--scope must be one of {', '.join(DOOR_SCOPES)}.")
    areas = {scope.partition(":")[0] for scope in scopes}
    for option, area, given in (
        ("--calendar", "calendar", asked.calendar),
        ("--mailbox", "mail", asked.mailbox),
        ("--event-details", "calendar", asked.event_details),
        ("--prefix", "documents", asked.prefix is not None),
    ):
        if given and area not in areas:
            raise invalid(f"{option} needs a {area} scope.")
    if asked.prefix == "":
        raise invalid("--prefix needs a folder, like /work.")
    if not 1 <= asked.days <= MOST_DAYS:
        raise invalid(f"--days must be from 1 to {MOST_DAYS}.")
    named = frozenset(_calendar(each, names) for each in asked.calendar)
    calendars = (named or frozenset(names) or None) if "calendar" in areas else frozenset()
    prefix = folder(asked.prefix) if asked.prefix else None
    mailboxes = await _mailboxes(tx, asked.mailbox, has_run=bool(names)) if "mail" in areas else frozenset()
    grant = Grant(scopes, calendars, prefix, asked.event_details, tx.now + timedelta(days=asked.days), mailboxes)
    secret = await tokens.create(tx, asked.name, grant)
    return secret, f"{asked.name}: {_described(grant, names, tx)}\nThis is the only time that it is shown."


async def _list(tx: Tx, asked: argparse.Namespace, names: Mapping[str, str]) -> tuple[str, str]:
    rows = [f"{token.name}: {_described(token.grant, names, tx)}" for token in await tokens.listed(tx)]
    return "\n".join(rows), "" if rows else "There are no tokens."


async def _revoke(tx: Tx, asked: argparse.Namespace, names: Mapping[str, str]) -> tuple[str, str]:
    await tokens.revoke(tx, one_line(asked.name))
    return f"Revoked {asked.name}. None of its open cards or scheduled mail will run.", ""


def _calendar(typed: str, names: Mapping[str, str]) -> str:
    if not names:
        raise invalid("No calendar is known yet: start the secretary once, then make the token.")
    fitting = [id_ for id_, name in names.items() if fold(one_line(typed)) in (id_, fold(name))]
    if len(fitting) != 1:
        known = ", ".join(f"{name} ({id_})" for id_, name in names.items())
        raise invalid(f"--calendar must be the name or id of one of these: {known}.")
    return fitting[0]


async def _mailboxes(tx: Tx, typed: Sequence[str], *, has_run: bool) -> frozenset[str] | None:
    known = await mailbox_addresses(tx)
    named = frozenset(each.strip().lower() for each in typed)
    if named and not known:
        raise invalid("No mailbox is known yet: start the secretary once, then make the token.")
    if not named <= set(known):
        raise invalid(f"--mailbox must be one of these: {', '.join(known)}.")
    if not (known or has_run):
        return None
    return named or frozenset(known)


def _described(grant: Grant, names: Mapping[str, str], tx: Tx) -> str:
    parts = [" ".join(sorted(grant.scopes))]
    if grant.calendars is None:
        parts.append("the calendars found at the first start")
    elif grant.calendars:
        parts.append(f"calendars {', '.join(sorted(names.get(id_, id_) for id_ in grant.calendars))}")
    if any(scope.startswith("mail:") for scope in grant.scopes):
        parts.append(_mailboxes_described(grant.mailboxes))
    if grant.event_details:
        parts.append("event details")
    if grant.note_prefix:
        parts.append(f"notes in {grant.note_prefix}")
    end = f"{grant.expires_at:%Y-%m-%d %H:%M} UTC"
    parts.append(f"expires {end}" if grant.expires_at > tx.now else f"expired {end}")
    return "; ".join(parts)


def _mailboxes_described(mailboxes: frozenset[str] | None) -> str:
    if mailboxes is None:
        return "the mailboxes found at the first start"
    if not mailboxes:
        return "no mailbox, since none was linked: make a new token once one is"
    return f"mailboxes {', '.join(sorted(mailboxes))}"
