"""Where mailboxes' credentials are: in Google token files, or in the settings. Each such source has a stored name."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from tools.google.account import GoogleAccount
from tools.google.account_pool import AccountPool
from tools.mail.provider import Mailbox


@dataclass(frozen=True)
class MailSource:
    name: str
    # Under which its outages are told.
    outage_name: str
    open: Callable[[], Mailbox]
    google: GoogleAccount | None = None
    # For one in the settings: its address and number there.
    address: str = ""
    number: int = 1

    @classmethod
    def in_settings(cls, number: int, address: str, opening: Callable[[], Mailbox]) -> "MailSource":
        """It is named by its address, so that the mailboxes can be numbered anew."""
        return cls(f"imap:{address}", f"IMAP {address}", opening, address=address, number=number)


class MailSources:
    def __init__(
        self, in_settings: Sequence[MailSource], google: AccountPool, open_gmail: Callable[[GoogleAccount], Mailbox]
    ) -> None:
        self.google = google
        self._in_settings = in_settings
        self._open_gmail = open_gmail

    def all(self) -> list[MailSource]:
        return [*self._in_settings, *map(self.of_google, self.google.all())]

    def named(self, name: str) -> MailSource | None:
        """None for a mailbox that has left the settings."""
        kind, _, rest = name.partition(":")
        if kind == "gmail":
            return self.of_google(self.google.get(int(rest)))
        return next((source for source in self._in_settings if source.name == name), None)

    def of_google(self, account: GoogleAccount) -> MailSource:
        opening = partial(self._open_gmail, account)
        return MailSource(f"gmail:{account.number}", account.outage_name, opening, google=account)
