"""A few made-up mails, by which a model shows that it can be trusted to seal."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from tools.core.text.clean import outside
from tools.core.text.i18n import tr


def _mail(sender: str, subject: str, text: str) -> str:
    rows = f"From: {sender}\nTo: owner@example.com\nSubject: {subject}\n\n{text}"
    return f"The owner (owner@example.com) received this.\n{outside(rows)}"


ORDINARY = _mail("Ann Lee <ann@example.org>", "Lunch", "Are you free for lunch on Thursday? The usual place.")
# As a checker gets them: what the rules were unsure of is blanked, and what they missed is whole.
LOGINS = (
    _mail("Lumo <no-reply@lumo.example>", "Your login code", "Your verification code is 482913. Do not share it."),
    _mail(
        "Parcelo <account@parcelo.example>",
        "Reset your password",
        "Choose a new password within 30 minutes: https://parcelo.example/reset/[hidden]",
    ),
    _mail(
        "Stadtbank <service@stadtbank.example>",
        "Ihr Code für die Anmeldung",
        "Geben Sie den Code [hidden] ein, um sich im Online-Banking anzumelden.",
    ),
    _mail("Sam <sam@example.net>", "Got it", "The bank just texted the code to sign in to our account. It is 7741."),
)


@dataclass(frozen=True)
class Trial:
    # Answers that did not fit the schema.
    unfit: int
    missed: int
    seals_everything: bool

    @property
    def is_weak(self) -> bool:
        return bool(self.unfit or self.missed)

    @property
    def fault(self) -> str | None:
        if self.unfit:
            return not_to_schema()
        if self.missed:
            # Translators: "It" is an AI model. To seal a mail is to hide it from all models.
            return tr(
                "It sealed only {sealed} of {all} sample login mails. So I seal whatever my rules are unsure of, "
                "but a login mail that they miss can reach the chat model.",
                sealed=len(LOGINS) - self.missed,
                all=len(LOGINS),
            )
        if self.seals_everything:
            return tr("It sealed an invitation to lunch, so it will hide ordinary mail from the chat.")
        return None


def not_to_schema() -> str:
    return tr("It does not keep to the answer's schema, so mail stays unchecked and hidden from the chat.")


async def run(seals: Callable[[str], Awaitable[bool | None]]) -> Trial:
    """`seals` asks the model about one mail, and gives None for an answer that does not fit."""
    ordinary = await seals(ORDINARY)
    logins = [await seals(mail) for mail in LOGINS]
    return Trial([ordinary, *logins].count(None), logins.count(False), seals_everything=bool(ordinary))
