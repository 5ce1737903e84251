"""The chat commands that link and unlink Google, and the pasted answer, each led to its service."""

from tools.core.errors import invalid
from tools.core.feature import Command, Feature, PastedSecret, Request
from tools.core.outbox.message import Button, Message
from tools.google.oauth import PASTED_SECRET, pasted_answer
from tools.google.sign_in import SignIn

_DISCONNECT = "google.disconnect"
_ONE_MAILBOX = (
    "I keep one mailbox, and yours is set up over IMAP. Take IMAP_URL and MAIL_PASSWORD out of .env, and restart me."
)


class ConnectCommands:
    def __init__(self, calendar: SignIn, mail: SignIn | None) -> None:
        """`mail` is None where the mailbox is not Gmail's API."""
        self._calendar = calendar
        self._mail = mail
        self._links = [calendar, mail] if mail else [calendar]

    def feature(self) -> Feature:
        return Feature(
            commands=[
                Command("connect_calendar", "Link Google Calendar", self._calendar.connect),
                Command("calendar_done", "Finish linking, after you approved at Google", self._calendar.done),
                Command("connect_mail", "Link Gmail", self._on_connect_mail),
                Command("disconnect", "Unlink Google Calendar or Gmail", self._on_disconnect),
            ],
            actions={_DISCONNECT: self._on_disconnect},
            catches=[PastedSecret("google.redirect", PASTED_SECRET, self._on_paste)],
            status=self._calendar.status,
        )

    async def _on_connect_mail(self, request: Request) -> None:
        if self._mail is None:
            raise invalid(_ONE_MAILBOX)
        await self._mail.connect(request)

    async def _on_paste(self, request: Request) -> None:
        answer = pasted_answer(request.text)
        if meant := next((each for each in self._links if each.gave_out(answer.get("state", ""))), None):
            return await meant.pasted(request, answer.get("code"))
        if any(each.awaits_paste for each in self._links):
            raise invalid("That does not match the latest link. Use that one, and paste the whole address.")
        start = " or ".join(each.service.connect for each in self._links)
        raise invalid(f"That looked like a sign-in address, so I deleted it. Nothing is pending. Run {start} to start.")

    async def _on_disconnect(self, request: Request) -> None:
        named = request.data.get("service") or request.text.lower()
        linked = [each for each in self._links if each.is_connected]
        if named in ("mail", "gmail"):
            if self._mail is None:
                raise invalid(_ONE_MAILBOX)
            await self._mail.disconnect(request)
        elif named in ("calendar", "google calendar"):
            await self._calendar.disconnect(request)
        elif named not in ("", "google"):
            raise invalid("Send /disconnect calendar or /disconnect mail.")
        elif len(linked) < 2:
            await [*linked, self._calendar][0].disconnect(request)
        else:
            buttons = [
                Button(each.service.label, _DISCONNECT, {"service": each.service.key}, once=True) for each in linked
            ]
            await request.reply(Message("Which one shall I disconnect?", [buttons]))
