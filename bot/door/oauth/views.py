"""What the owner reads while an app connects: in the chat, and on the page in their browser."""

from collections.abc import Collection, Sequence
from datetime import datetime
from html import escape
from typing import Literal
from zoneinfo import ZoneInfo

from bot.door.tokens import DoorToken
from tools.core.outbox.message import Action, Colour, Message, Text, bold, code, copy_button, in_rows, lines, tr_rich
from tools.core.text.i18n import deferred, tr
from tools.core.time.times import show_date

_READS = {
    # Translators: this and the like continue "It may:", which is said of another app.
    "documents:read": deferred("Read your notes"),
    "calendar:read": deferred("Read your calendars"),
    "reminders:read": deferred("Read your reminders"),
    "mail:read": deferred("Read your mail"),
}
_WRITES = {
    "documents:write": deferred("Propose changes to notes"),
    "calendar:write": deferred("Propose changes to events"),
    "reminders:write": deferred("Propose reminders"),
    "mail:write": deferred("Propose sending or tidying mail"),
    "notify:write": deferred("Write you short messages here"),
}


class Answer(Action):
    action = "oauth.answer"
    id: str
    choice: Literal["allow", "read", "refuse"]


class Revoke(Action):
    action = "oauth.revoke"
    destroys = True
    token: int


def reading(scopes: Collection[str]) -> frozenset[str]:
    return frozenset(scope for scope in scopes if scope.endswith(":read"))


def window(resource: str, closes_at: datetime, zone: ZoneInfo) -> Message:
    text = tr_rich(
        "Until {time}, one app can ask to connect. In claude.ai, ChatGPT or another MCP app, add this address as a"
        " connector:\n{address}\n\nIts sign-in page will show a number, and I will ask you here.",
        time=f"{closes_at.astimezone(zone):%H:%M}",
        address=code(resource),
    )
    return Message(text, [copy_button(resource)])


def card(id_: str, number: str, service: str, name: str, scopes: frozenset[str], event_details: bool) -> Message:
    if service == "localhost":
        who = tr("An app on the computer where that page is open (localhost) asks to connect.")
        warning = tr("What it reads goes to that app, and to any service that the app uses.")
    else:
        who = tr("{service} asks to connect.", service=service)
        warning = tr("What it reads goes to {service}, where your other connectors can act on it.", service=service)
    text = lines(
        lines(bold(who), tr_rich("It calls itself {name}.", name=code(name)) if name else None),
        tr_rich("Allow it only if the page that you opened shows <b>{number}</b>.", number=number),
        lines(tr("For 90 days it may:"), _rights(scopes, event_details)),
        lines(warning, tr("Nothing is changed or sent without your tap.")),
        between="\n\n",
    )
    buttons = [Answer(id=id_, choice="allow").button(tr("Allow"), once=True, colour=Colour.GREEN)]
    if frozenset() < reading(scopes) < scopes:
        buttons.append(Answer(id=id_, choice="read").button(tr("Read only"), once=True))
    buttons.append(Answer(id=id_, choice="refuse").button(tr("Refuse"), once=True))
    return Message(text, [buttons], outside=True, private=True, awaited=True)


def allowed(service: str) -> str:
    return tr(
        "Allowed, but {service} is not connected yet. Go back to its page within 5 minutes to finish.", service=service
    )


def over() -> Message:
    return Message(tr("That request is over, and it connected nothing. /connect_agent starts anew."))


def connected(token: DoorToken, zone: ZoneInfo) -> Message:
    return Message(_described(token, zone), [[Revoke(token=token.id).button(tr("Disconnect"))]], receipt=True)


def listing(granted: Sequence[DoorToken], zone: ZoneInfo) -> Message:
    if not granted:
        return Message(tr("No app is connected. /connect_agent lets one in."))
    buttons = (Revoke(token=each.id).button(tr("Disconnect {name}", name=each.name)) for each in granted)
    return Message(lines(*(_described(each, zone) for each in granted), between="\n\n"), in_rows(buttons, 1))


def _described(token: DoorToken, zone: ZoneInfo) -> Text:
    until = show_date(token.grant.expires_at.astimezone(zone).date())
    heading = tr_rich("<b>{name}</b> is connected until {date}. It may:", name=token.name, date=until)
    return lines(heading, _rights(token.grant.scopes, token.grant.event_details))


def _rights(scopes: Collection[str], event_details: bool) -> Text:
    rights = [tr(right) for scope, right in _READS.items() if scope in scopes]
    if event_details and any(scope.startswith("calendar:") for scope in scopes):
        rights.append(tr("See events' places, descriptions and guests"))
    rights += [tr(right) for scope, right in _WRITES.items() if scope in scopes]
    return lines(*(f"• {right}" for right in rights))


def waiting_page(number: str) -> str:
    return page(number, tr("Open your secretary's chat, and tap Allow on the card with this number. Then come back."))


def page(heading: str, sentence: str) -> str:
    return (
        '<!doctype html><meta charset="utf-8"><meta name="viewport" content="width=device-width">'
        f'<meta name="color-scheme" content="light dark"><title>secretary</title>'
        f"<h1>{escape(heading)}</h1><p>{escape(sentence)}</p>"
    )
