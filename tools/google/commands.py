"""The chat commands that connect Google, and the answer that the owner pastes."""

from tools.core.errors import invalid
from tools.core.feature import Command, Feature, PastedSecret, Request
from tools.core.text.i18n import deferred, one_of, tr
from tools.google.oauth import PASTED_SECRET, pasted_answer
from tools.google.sign_in import SignIn


class ConnectCommands:
    def __init__(self, calendar: SignIn, mail: SignIn) -> None:
        self._sign_ins = [calendar, mail]
        self.feature = Feature(
            commands=[
                Command("connect_calendar", deferred("Link a Google Calendar account, or renew one"), calendar.connect),
                Command("calendar_done", deferred("Finish linking, after you approved at Google"), calendar.done),
                Command("connect_mail", deferred("Link a Gmail account, or renew one"), mail.connect),
            ],
            pasted_secrets=[PastedSecret("google.redirect", PASTED_SECRET, self._on_paste)],
        )

    def forget_pending(self) -> None:
        for sign_in in self._sign_ins:
            sign_in.forget_pending()

    async def _on_paste(self, request: Request) -> None:
        answer = pasted_answer(request.text)
        if meant := next((each for each in self._sign_ins if each.gave_out(answer.get("state", ""))), None):
            return await meant.pasted(request, answer.get("code"))
        if any(each.awaits_paste for each in self._sign_ins):
            raise invalid(tr("That does not match the latest link. Use that one, and paste the whole address."))
        sentence = tr(
            "That looked like a sign-in address, so I deleted it. Nothing is pending. Run {command} to start.",
            command=one_of([each.service.connect for each in self._sign_ins]),
        )
        raise invalid(sentence)
