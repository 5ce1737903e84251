"""The audit trail in the owner's words. A code that has none here is shown as it is stored."""

from collections.abc import Mapping, Sequence
from typing import Any
from zoneinfo import ZoneInfo

from tools.core.caller import door_token_name
from tools.core.outbox.message import Message, bold, lines
from tools.core.storage.audit import AuditEntry
from tools.core.storage.preferences import Preference
from tools.core.text.i18n import ptr, tr
from tools.core.time.times import show_brief


def listing(entries: Sequence[AuditEntry], preferences: Mapping[str, Preference[Any]], zone: ZoneInfo) -> Message:
    if not entries:
        return Message(tr("Nothing has been done yet."))
    rows = [
        f"{show_brief(entry.at, zone)} · {_actor(entry.actor)} · {_what(entry, preferences)}: {_outcome(entry.outcome)}"
        for entry in entries
    ]
    return Message(lines(bold(tr("Latest actions")), *rows))


def _actor(actor: str) -> str:
    names = {
        "owner": ptr("who acted", "You"),
        "agent": ptr("who acted", "Assistant"),
        "secretary": ptr("who acted", "Automatic"),
        "mail": ptr("who acted", "Automatic"),
        "routine": ptr("who acted", "A routine"),
        "rule": ptr("who acted", "A mail rule"),
    }
    return door_token_name(actor) or names.get(actor.partition(":")[0], actor)


def _what(entry: AuditEntry, preferences: Mapping[str, Preference[Any]]) -> str:
    if entry.action == "settings" and entry.subject in preferences:
        return tr(preferences[entry.subject].label)
    names = _actions()
    what = ", ".join(dict.fromkeys(names.get(action, action) for action in entry.action.split(", ")))
    # Any other subject is an id, which tells the owner nothing.
    if entry.subject and entry.action in ("token", "mail_account", "calendar_account", "mail_access"):
        return f"{what} ({entry.subject})"
    return what


def _actions() -> dict[str, str]:
    return {
        "calendar_access": ptr("audit", "Calendar access"),
        "calendar_account": ptr("audit", "Calendar account"),
        "calendar_alert": ptr("audit", "Event alert"),
        "calendar_create": ptr("audit", "New event"),
        "calendar_delete": ptr("audit", "Deleting an event"),
        "calendar_rsvp": ptr("audit", "Answer to an invitation"),
        "calendar_update": ptr("audit", "Change to an event"),
        "calendars": ptr("audit", "Choice of calendars"),
        "card": ptr("audit", "Card"),
        "contacts": ptr("audit", "Contacts"),
        "follow_up": ptr("audit", "Follow-up"),
        "google_calendar": ptr("audit", "Calendar account"),
        "google_mail": ptr("audit", "Mailbox"),
        "history": ptr("audit", "Past conversations"),
        "mail": ptr("audit", "Mail"),
        "mail_access": ptr("audit", "Mail access"),
        "mail_account": ptr("audit", "Mailbox"),
        "mail_compose": ptr("audit", "Outgoing mail"),
        "mail_organize": ptr("audit", "Tidying mail"),
        "mail_rule": ptr("audit", "Mail rule"),
        "mail_sender": ptr("audit", "Sender"),
        "mail_snooze": ptr("audit", "Snoozing mail"),
        "mail_unsubscribe": ptr("audit", "Unsubscribing"),
        "note_delete": ptr("audit", "Deleting a note"),
        "note_write": ptr("audit", "Note"),
        "notes import": ptr("audit", "Importing notes"),
        "notify": ptr("audit", "Message to you"),
        "open_item": ptr("audit", "Open item"),
        "promise": ptr("audit", "Promise"),
        "remember": ptr("audit", "Memory"),
        "reminder": ptr("audit", "Reminder"),
        "reminder_create": ptr("audit", "New reminder"),
        "reminder_update": ptr("audit", "Change to a reminder"),
        "restore": ptr("audit", "Restoring a backup"),
        "routine": ptr("audit", "Routine"),
        "routine_create": ptr("audit", "New routine"),
        "setting_set": ptr("audit", "Setting"),
        "timezone_set": ptr("audit", "Time zone"),
        "token": ptr("audit", "Another agent's access"),
    }


def _outcome(outcome: str) -> str:
    """What follows a colon in it is a reason's code."""
    words = {
        # Translators: each outcome follows a label of any gender and a colon, so use a neutral form.
        "accepted": ptr("outcome", "accepted"),
        "answered": ptr("outcome", "answered"),
        "approved": ptr("outcome", "approved"),
        "cancelled": ptr("outcome", "cancelled"),
        "changed": ptr("outcome", "changed"),
        "cleared": ptr("outcome", "deleted"),
        "connected": ptr("outcome", "connected"),
        "created": ptr("outcome", "created"),
        "default": ptr("outcome", "made the default"),
        "deleted": ptr("outcome", "deleted"),
        "disconnected": ptr("outcome", "disconnected"),
        "done": ptr("outcome", "done"),
        "dropped": ptr("outcome", "dropped"),
        "erased": ptr("outcome", "deleted"),
        "expired": ptr("outcome", "expired"),
        "failed": ptr("outcome", "failed"),
        "file refused": ptr("outcome", "file refused"),
        "followed its event": ptr("outcome", "followed its event"),
        "kept": ptr("outcome", "kept"),
        "moved": ptr("outcome", "moved"),
        "partial": ptr("outcome", "partly done"),
        "paused": ptr("outcome", "paused"),
        "pictures loaded": ptr("outcome", "pictures loaded"),
        "proposed": ptr("outcome", "proposed"),
        "refused": ptr("outcome", "refused"),
        "removed": ptr("outcome", "removed"),
        "reopened": ptr("outcome", "reopened"),
        "replaced": ptr("outcome", "replaced"),
        "restored": ptr("outcome", "restored"),
        "resumed": ptr("outcome", "resumed"),
        "revoked": ptr("outcome", "revoked"),
        "saved": ptr("outcome", "saved"),
        "sealed": ptr("outcome", "hidden from the assistant"),
        "skipped": ptr("outcome", "skipped"),
        "snoozed": ptr("outcome", "snoozed"),
        "stays": ptr("outcome", "stays on home time"),
        "travels": ptr("outcome", "travels with you"),
        "trusted": ptr("outcome", "trusted"),
        "unknown": ptr("outcome", "outcome unknown"),
        "unsealed": ptr("outcome", "shown to the assistant"),
    }
    head, _, reason = outcome.partition(": ")
    shown = words.get(head, head)
    # After "accepted" come counts, and no reason.
    if reason and head != "accepted":
        return f"{shown} ({reason})"
    return shown
