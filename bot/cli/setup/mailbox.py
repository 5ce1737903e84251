"""Set-up's step for a mailbox that is reached by an app password."""

import re
from functools import partial

from bot.cli import checks
from bot.cli.setup.questions import Question, ask, ask_checked, section
from bot.providers import GMAIL, ICLOUD, OUTLOOK, PROTON, PROVIDERS, Provider, provider_named, provider_of
from bot.settings import load_settings
from bot.workspace import Workspace
from tools.core.mailbox_settings import setting_name
from tools.core.text.clean import is_address
from tools.core.text.i18n import tr


def ask_first() -> None:
    settings = load_settings()
    workspace = Workspace(settings.workspace_dir)
    if settings.mailboxes or any(path.exists() for path in workspace.token_files(workspace.mail_token)):
        section(tr("Mail is connected. “secretary setup --mailbox” adds another mailbox."))
        return
    section(tr("Most mailboxes, Gmail too, work with an app password: one that you make just for me."))
    ask_mailbox(1, settings.mail_address)


def ask_mailbox(number: int, known: str | None) -> None:
    while address := _ask_address(number, known):
        provider = provider_of(address) or _ask_provider(number)
        if provider is None or provider.imap:
            _ask_login(number, address, provider)
            return
        print(_why_not(provider))
        print(tr("Give another address, or press Enter to go on without."))


def _ask_address(number: int, known: str | None) -> str:
    text = tr("Mail address")
    if known:
        text = tr("Mail address (in .env: {address})", address=known)
    while True:
        address = ask(Question(setting_name(number, "address"), text, cleaned=_address_in))
        if not address or is_address(address):
            return address
        print(tr("That is not a mail address."))


def _address_in(pasted: str) -> str:
    """Mail programs copy it as `Name <address>` or as a mailto: link."""
    return pasted.rpartition("<")[2].removesuffix(">").removeprefix("mailto:")


def _ask_provider(number: int) -> Provider | None:
    print(tr("I know these providers: {names}.", names=", ".join(each.name for each in PROVIDERS)))
    # Translators: the provider of the mail address that was just given.
    question = Question(setting_name(number, "imap_url"), tr("Its provider, or Enter for another"))
    return provider_named(ask(question))


def _why_not(provider: Provider) -> str:
    if provider is OUTLOOK:
        return tr(
            "Outlook, Hotmail and Microsoft 365 mail cannot work: Microsoft takes no app passwords for it. "
            "You can have it forwarded to another mailbox, and I can read its calendar as a feed."
        )
    return tr("{provider} mail cannot work: only its own apps can read it.", provider=provider.name)


def _ask_login(number: int, address: str, provider: Provider | None) -> None:
    name = partial(setting_name, number)
    given = {name("address"): address}
    questions = []
    if provider and provider.imap and provider.smtp:
        given |= {name("imap_url"): provider.imap, name("smtp_url"): provider.smtp}
        if provider.imap_starts_off:
            print(tr("First switch on IMAP in the mail settings at {provider}.", provider=provider.name))
        say_where_the_password_is(provider)
    else:
        print(tr("Your provider's help pages name its IMAP and SMTP servers."))
        questions += [
            Question(name("imap_url"), tr("IMAP server, like imap.example.org"), cleaned=partial(_url, "imap")),
            Question(name("smtp_url"), tr("SMTP server, like smtp.example.org:587"), cleaned=partial(_url, "smtp")),
        ]
    if provider is ICLOUD and not provider_of(address):
        text = tr("Your iCloud address, with which a custom domain logs in, like you@icloud.com")
        questions.append(Question(name("username"), text))
    questions.append(Question(name("password"), tr("App password"), hidden=True))
    ask_checked(questions, partial(checks.imap, number=number), given)


def _url(protocol: str, server: str) -> str:
    """From a host, with or without its port. The scheme without the s stands for STARTTLS."""
    if "://" in server:
        return server
    if re.search(r":(?:143|25|587)$", server):
        return f"{protocol}://{server}"
    return f"{protocol}s://{server}"


def say_where_the_password_is(provider: Provider) -> None:
    if provider is PROTON:
        print(tr("Start Proton Mail Bridge on this machine, and give the password that it shows."))
    elif provider.password_page:
        print(tr("Make an app password at {link}", link=provider.password_page))
    else:
        print(
            tr("Give an app password from the settings at {provider}, or else your usual one.", provider=provider.name)
        )
    if provider in (GMAIL, ICLOUD):
        print(tr("That page offers one only if two-step verification is on."))
