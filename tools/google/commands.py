"""The chat commands that connect and disconnect Google, and the answer that the owner pastes."""

from tools.core.errors import invalid
from tools.core.feature import Command, Feature, OnTap, PastedSecret, Request
from tools.core.outbox.message import Action, Message
from tools.core.text.i18n import one_of, tr
from tools.google.oauth import PASTED_SECRET, pasted_answer
from tools.google.sign_in import SignIn

_ONE_MAILBOX = (
    "I keep one mailbox, and yours is set up over IMAP. Take IMAP_URL and MAIL_PASSWORD out of .env, and restart me."
)


class Disconnect(Action):
    action = "google.disconnect"
    service: str


class ConnectCommands:
    def __init__(self, calendar: SignIn, mail: SignIn | None) -> None:
        """`mail` is None where the mailbox is not Gmail's API."""
        self._calendar = calendar
        self._mail = mail
        self._sign_ins = [calendar, mail] if mail else [calendar]

    def feature(self) -> Feature:
        return Feature(
            commands=[
                Command("connect_calendar", "Link Google Calendar", self._calendar.connect),
                Command("calendar_done", "Finish linking, after you approved at Google", self._calendar.done),
                Command("connect_mail", "Link Gmail", self._on_connect_mail),
                Command("disconnect", "Unlink Google Calendar or Gmail", self._on_command),
            ],
            actions=[OnTap(Disconnect, self._on_disconnect)],
            pasted_secrets=[PastedSecret("google.redirect", PASTED_SECRET, self._on_paste)],
            status=self._calendar.status,
        )

    async def _on_connect_mail(self, request: Request) -> None:
        if self._mail is None:
            raise invalid(_ONE_MAILBOX)
        await self._mail.connect(request)

    async def _on_paste(self, request: Request) -> None:
        answer = pasted_answer(request.text)
        if meant := next((each for each in self._sign_ins if each.gave_out(answer.get("state", ""))), None):
            return await meant.pasted(request, answer.get("code"))
        if any(each.awaits_paste for each in self._sign_ins):
            raise invalid("That does not match the latest link. Use that one, and paste the whole address.")
        sentence = tr(
            "That looked like a sign-in address, so I deleted it. Nothing is pending. Run {command} to start.",
            command=one_of([each.service.connect for each in self._sign_ins]),
        )
        raise invalid(sentence)

    async def _on_command(self, request: Request) -> None:
        named = request.text.lower()
        connected = [each for each in self._sign_ins if await each.is_connected()]
        if named not in ("", "google"):
            await self._on_disconnect(request, Disconnect(service=named))
        elif not connected:
            await self._calendar.disconnect(request)
        elif len(connected) == 1:
            await connected[0].disconnect(request)
        else:
            buttons = [Disconnect(service=each.service.key).button(each.service.label, once=True) for each in connected]
            await request.reply(Message(tr("Which one shall I disconnect?"), [buttons]))

    async def _on_disconnect(self, request: Request, tapped: Disconnect) -> None:
        if tapped.service in ("calendar", "google calendar"):
            await self._calendar.disconnect(request)
        elif tapped.service not in ("mail", "gmail"):
            raise invalid(tr("Send /disconnect calendar or /disconnect mail."))
        elif self._mail is None:
            raise invalid(_ONE_MAILBOX)
        else:
            await self._mail.disconnect(request)
