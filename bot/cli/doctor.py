"""`secretary doctor`: checks the settings, the workspace and every connection, and says what to do about each fault."""

import asyncio
import difflib
import shutil
import sqlite3
import sys
from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from bot.agent.models.spec import ModelSpec
from bot.backup import damage_in, read_only
from bot.cli import checks, model_checks
from bot.connections import CalendarSources, calendar_sources, mail_sources
from bot.model_choice import chat_spec, small_spec
from bot.redaction import Redactor
from bot.settings import ENV_FILE, Settings, env_file, setting_names
from bot.weekly_backups import found_in, restore_advice
from bot.workspace import Workspace, is_claimed
from tools.calendar.api import LOCAL, Source
from tools.core.errors import Failure, invalid
from tools.core.mailbox_settings import setting_name
from tools.core.reader.safe_reader import SafeReader
from tools.core.storage.faults import StorageFault, fault_of, is_emptied
from tools.core.storage.migrations import MIGRATIONS, TOO_NEW
from tools.core.text.clean import one_line
from tools.core.text.i18n import ntr, ptr, tr
from tools.core.time.clock import Clock
from tools.google.token_file import RefreshTokenFile
from tools.mail.api import Mailbox, MailSource, suggest_authority

PATIENCE = 45
LEAST_FREE = 200 * 10**6


# A subject, and what says how it is or raises what is wrong with it.
Check = tuple[str, Awaitable[str]]


async def examine(settings: Settings, clock: Clock) -> bool:
    """Print a line for each subject, and return whether all is well. Nothing in the workspace is changed."""
    workspace = Workspace(settings.workspace_dir)
    async with checks.open_scratch(clock) as (db, http, reader):
        mailboxes = _in_use(mail_sources(settings, workspace, db, http).all())
        sources = calendar_sources(settings, workspace, db, http, reader)
        subjects = [*_subjects(settings, workspace, mailboxes, reader), *_calendar_subjects(sources, workspace)]
        if settings.carddav_url:
            subjects.append(("CardDAV", checks.carddav(settings)))
        models, verdicts = await asyncio.gather(
            _model_verdicts(settings, mailboxes), asyncio.gather(*(_verdict(*each) for each in subjects))
        )
    verdicts += models
    redact = Redactor(settings.secrets)
    marks = {True: ptr("result of a check", "ok"), False: ptr("result of a check", "FAULT")}
    width = max(map(len, marks.values()))
    for well, line in verdicts:
        print(marks[well].ljust(width), redact(line))
    return all(well for well, _ in verdicts)


def _in_use(sources: Sequence[MailSource]) -> Sequence[MailSource]:
    """With none, one is left to say how to connect."""
    return [each for each in sources if each.google is None or each.google.connection_id()] or sources[:1]


def _subjects(
    settings: Settings, workspace: Workspace, mailboxes: Sequence[MailSource], reader: SafeReader
) -> Iterator[Check]:
    yield tr("Settings"), asyncio.to_thread(_settings, settings)
    yield tr("Workspace"), asyncio.to_thread(_workspace, workspace)
    yield tr("Telegram"), _telegram(settings, workspace)
    if settings.google_client_id:
        yield tr("Google client"), checks.google(settings)
    for source in mailboxes:
        subject = tr("Mail")
        if len(mailboxes) > 1:
            subject += f" ({source.outage_name})"
        yield subject, _mail(settings, source, reader)


def _calendar_subjects(sources: CalendarSources, workspace: Workspace) -> Iterator[Check]:
    every: list[Source] = [*sources.providers, *sources.feeds]
    for source in every:
        # The first start makes the local calendar's folder.
        if source.key != LOCAL or workspace.calendar.exists():
            yield source.label, _calendar(source)
    if sources.google.client:
        for account in sources.google.connected() or sources.google.all()[:1]:
            yield account.outage_name, _calendar(sources.open_google(account))


async def _model_verdicts(settings: Settings, mailboxes: Sequence[MailSource]) -> list[tuple[bool, str]]:
    """One after the other, since a local server may answer one request at a time."""
    chat, small = chat_spec(settings), small_spec(settings)
    verdicts = [await _model_verdict(tr("Model"), chat, model_checks.chat, settings)]
    has_mail = any(each.google is None or each.google.connection_id() for each in mailboxes)
    if small and settings.mail_triage == "model" and (has_mail or settings.small_model_url):
        verdicts.append(await _model_verdict(tr("Small model"), small, model_checks.small, settings))
    return verdicts


async def _model_verdict(
    subject: str, spec: ModelSpec | None, check: Callable[[Settings], Awaitable[str]], settings: Settings
) -> tuple[bool, str]:
    if spec is None:
        return True, f"{subject}: " + tr("No key, so only commands work.")
    if spec.is_claude:
        return await _verdict(subject, check(settings))
    if sys.stderr.isatty():
        print(tr("Trying {model}, which can take minutes ...", model=spec.name), file=sys.stderr)
    # Each request has the model's own time-out.
    return await _verdict(subject, check(settings), limited=False)


async def _verdict(subject: str, check: Awaitable[str], *, limited: bool = True) -> tuple[bool, str]:
    try:
        return True, f"{subject}: {await asyncio.wait_for(check, PATIENCE if limited else None)}"
    except Failure as failure:
        fault = failure.with_advice
    except TimeoutError:
        fault = ntr(
            "No answer in {n} second. Check the network.", "No answer in {n} seconds. Check the network.", PATIENCE
        )
    except (OSError, sqlite3.Error) as error:
        fault = tr("It cannot be read ({error}). Check its rights, or restore a backup.", error=error)
    return False, f"{subject}: {fault}"


def _require_private(*paths: Path) -> list[str]:
    loose = (path for path in paths if path.exists() and path.stat().st_mode & 0o077)
    return [
        tr("Others can read {path}: run chmod {mode} on it.", path=path, mode=700 if path.is_dir() else 600)
        for path in loose
    ]


def _settings(settings: Settings) -> str:
    faults = _require_private(ENV_FILE)
    known = setting_names(*range(2, 10), *settings.further_mailboxes)
    for name in env_file():
        if name.upper() not in known and (meant := difflib.get_close_matches(name.upper(), known, 1, 0.85)):
            faults.append(tr("{name} in .env is no setting: write {meant}.", name=name, meant=meant[0]))
    if faults:
        raise invalid(" ".join(faults))
    return tr("They are valid, and the time zone is {zone} unless /timezone has set another.", zone=settings.zone.key)


def _workspace(workspace: Workspace) -> str:
    if workspace.root.is_file():
        raise invalid(tr("{path} is a file, and WORKSPACE_DIR must name a folder.", path=workspace.root))
    if not workspace.private.exists():
        return tr("The first start makes {path}.", path=workspace.root)
    tokens = dict.fromkeys(workspace.token_files(workspace.calendar_token), "/connect_calendar")
    tokens |= dict.fromkeys(workspace.token_files(workspace.mail_token), "/connect_mail")
    faults = _require_private(workspace.private, workspace.database, *tokens)
    if (free := shutil.disk_usage(workspace.private).free) < LEAST_FREE:
        faults.append(tr("Only {size} MB are free on its disk: make room.", size=free // 10**6))
    faults += _database_faults(workspace)
    for path, command in tokens.items():
        if RefreshTokenFile(path).is_damaged():
            faults.append(tr("{path} is damaged: run {command}.", path=path, command=command))
    if faults:
        raise invalid(" ".join(faults))
    return tr("{path} is sound and private, with {size:.1f} GB free.", path=workspace.root, size=free / 10**9)


def _database_faults(workspace: Workspace) -> list[str]:
    """Sentences that say what is wrong and what to do."""
    if not workspace.database.exists():
        if found_in(workspace):
            return [tr("The database is gone."), restore_advice(workspace)]
        return []
    if is_emptied(workspace.database):
        return [tr("The database is damaged (its file is empty)."), restore_advice(workspace)]
    try:
        with read_only(workspace.database) as db:
            [(version,)] = db.execute("PRAGMA user_version")
            if version > len(MIGRATIONS):
                return [tr(TOO_NEW)]
            damage = damage_in(db)
    except sqlite3.DatabaseError as error:
        if fault_of(error) != StorageFault.DAMAGED:
            raise
        damage = str(error)
    if damage:
        return [tr("The database is damaged ({error}).", error=damage), restore_advice(workspace)]
    return []


async def _telegram(settings: Settings, workspace: Workspace) -> str:
    if settings.telegram_bot_token is None:
        return tr("No bot token, so only “secretary chat” works.")
    said = await checks.bot(settings)
    if settings.telegram_owner_id is None:
        raise invalid(tr("TELEGRAM_OWNER_ID is not set: run “secretary setup”."))
    if is_claimed(workspace):
        return f"{said} " + tr("The secretary is running, so /status says whether another program polls too.")
    await checks.no_other_poller(settings)
    return f"{said} " + tr("No other program polled it meanwhile.")


async def _mail(settings: Settings, source: MailSource, reader: SafeReader) -> str:
    mailbox = source.open()
    try:
        if mailbox.connection_id() is None:
            return tr("Not connected. Run /connect_mail for Gmail, or “secretary setup” for any other mailbox.")
        if source.google is None:
            said = await checks.imap(settings, source.number)
        else:
            said = tr("Gmail answers for {address}.", address=await mailbox.address())
        if mailbox.authority is None and (advice := await _unverified(mailbox, source.number, reader)):
            return f"{said} {advice}"
        return said
    finally:
        await mailbox.close()


async def _unverified(mailbox: Mailbox, number: int, reader: SafeReader) -> str | None:
    setting = setting_name(number, "auth_server")
    suggested = None
    with suppress(Failure, TimeoutError):
        suggested = await asyncio.wait_for(suggest_authority(mailbox, reader), PATIENCE / 2)
    # Proton Mail Bridge is known by its greeting, which has come by now.
    if mailbox.authority:
        return None
    if suggested:
        return tr(
            "No sender is verified. Nearly all recent mail was checked by {server}: "
            "if that is your provider's, set {setting} to it.",
            setting=setting,
            server=one_line(suggested, 100),
        )
    return tr("Without {setting} no sender is verified.", setting=setting)


async def _calendar(source: Source) -> str:
    if source.account() is None:
        return tr("Not connected. Run /connect_calendar.")
    calendars = await source.calendars()
    # An account has answered by now, but files and feeds are only read for their events.
    if not source.takes_default:
        for calendar in calendars:
            changes = await source.changes(calendar, None)
            for resource in changes.resources.values():
                if resource.skipped:
                    raise invalid(tr("Mend or remove this: {event}", event=one_line(resource.skipped[0], 200)))
    return ntr("{n} calendar can be read.", "{n} calendars can be read.", len(calendars))
