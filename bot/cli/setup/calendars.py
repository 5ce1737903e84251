"""Set-up's step for the calendars that need no Google client: CalDAV with its contacts, and feeds."""

import re
from functools import partial

from bot.cli import checks
from bot.cli.setup.mailbox import say_where_the_password_is
from bot.cli.setup.questions import Question, agrees, ask, ask_all, save_if_it_works, section
from bot.providers import PROVIDERS, provider_named
from bot.settings import Settings, load_settings
from tools.core.text.i18n import tr

GOOGLE_SETTINGS = "https://calendar.google.com/calendar/r/settings"
OUTLOOK_SETTINGS = "https://outlook.live.com/calendar/0/options/calendar/SharedCalendars"


def ask_calendars() -> None:
    settings = load_settings()
    if not settings.caldav_url and not _offer_mail_login(settings):
        _ask_caldav(settings)
    _offer_contacts(load_settings())
    _ask_feeds()


def _offer_mail_login(settings: Settings) -> bool:
    """Returns whether the calendars at a mailbox's provider are now connected."""
    for mailbox in settings.mailboxes.values():
        provider = next((each for each in PROVIDERS if each.imap == mailbox.servers[0]), None)
        username = mailbox.username or mailbox.address
        if not (provider and provider.caldav and username and mailbox.password):
            continue
        print()
        if agrees(tr("Connect your calendars at {provider} too, with the same password?", provider=provider.name)):
            login = {"CALDAV_USERNAME": username, "CALDAV_PASSWORD": mailbox.password.get_secret_value()}
            return _save_caldav(settings, provider.caldav, login)
    return False


def _ask_caldav(settings: Settings) -> None:
    names = ", ".join(each.name for each in PROVIDERS if each.caldav)
    section(tr("I can read and change calendars on a CalDAV server, such as Nextcloud."))
    print(tr("Give its address, or one of these names: {names}.", names=names))
    print(tr("For Google or Outlook, press Enter."))
    questions = [
        Question("CALDAV_USERNAME", tr("User name, which is often your mail address")),
        Question("CALDAV_PASSWORD", tr("App password"), hidden=True),
    ]
    while typed := ask(Question("CALDAV_URL", tr("CalDAV server"))):
        if re.search(r"(?i)^webcals?://|\.ics(?:\?|$)", typed):
            print(tr("That is the address of a feed, which I can read but not change."))
            _add_feed(typed)
            return
        url = _with_scheme(typed)
        if provider := provider_named(typed):
            if not provider.caldav:
                print(
                    tr("I know no CalDAV server for {provider}. Try a feed, which comes next.", provider=provider.name)
                )
                return
            url = provider.caldav
            say_where_the_password_is(provider)
        login = ask_all(questions)
        if login is None or _save_caldav(settings, url, login):
            return


def _with_scheme(address: str) -> str:
    address = address.strip("<>")
    if "://" in address:
        return address
    return f"https://{address}"


def _save_caldav(settings: Settings, url: str, login: dict[str, str]) -> bool:
    answers = {"CALDAV_URL": url, **login}
    # A login under CalDAV's names has so far served the contacts alone, and they keep it.
    if settings.caldav_username and settings.caldav_password and not settings.carddav_username:
        answers["CARDDAV_USERNAME"] = settings.caldav_username
        answers["CARDDAV_PASSWORD"] = settings.caldav_password.get_secret_value()
    return save_if_it_works(checks.caldav, answers)


def _offer_contacts(settings: Settings) -> None:
    if not settings.caldav_url or settings.carddav_url:
        return
    elsewhere = (each.carddav for each in PROVIDERS if each.caldav == settings.caldav_url.rstrip("/"))
    url = next(elsewhere, None) or settings.caldav_url
    if agrees(tr("Read the contacts of your calendar's account too, for addresses and birthdays?")):
        save_if_it_works(checks.carddav, {"CARDDAV_URL": url})


def _ask_feeds() -> None:
    section(tr("Most calendars have a secret feed address, with which I can read them but not change them."))
    print(tr("For Google, pick the calendar here, and copy “Secret address in iCal format”:"))
    print(f"  {GOOGLE_SETTINGS}")
    print(tr("For Outlook, publish the calendar here, and copy the ICS link:"))
    print(f"  {OUTLOOK_SETTINGS}")
    while True:
        text = tr("Another feed address") if load_settings().feeds else tr("Feed address")
        address = ask(Question("CALENDAR_FEEDS", text, hidden=True))
        if not address:
            return
        _add_feed(address)


def _add_feed(address: str) -> None:
    known = load_settings().feeds
    address = re.sub(r"(?i)^webcals?://", "https://", _with_scheme(address))
    if address in known:
        print(tr("I have that feed already."))
        return
    save_if_it_works(partial(checks.feeds, skip=len(known)), {"CALENDAR_FEEDS": " ".join([*known, address])})
