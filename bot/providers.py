"""Well-known providers of mail: their servers, and where their users make an app password."""

import re
from dataclasses import dataclass


@dataclass(frozen=True)
class Provider:
    name: str
    # A pattern for the domains of its own addresses.
    domains: str
    # None where no password opens a mailbox.
    imap: str | None = None
    smtp: str | None = None
    password_page: str | None = None
    imap_starts_off: bool = False
    caldav: str | None = None
    carddav: str | None = None
    # In lower case.
    other_names: tuple[str, ...] = ()


_ANY_COUNTRY = r"(?:com|(?:com?\.)?[a-z]{2})"

ICLOUD = Provider(
    "iCloud",
    r"icloud\.com|me\.com|mac\.com",
    "imaps://imap.mail.me.com:993",
    "smtp://smtp.mail.me.com:587",
    password_page="https://account.apple.com/account/manage",
    caldav="https://caldav.icloud.com",
    carddav="https://contacts.icloud.com",
    other_names=("apple",),
)
GMAIL = Provider(
    "Gmail",
    r"gmail\.com|googlemail\.com",
    "imaps://imap.gmail.com:993",
    "smtps://smtp.gmail.com:465",
    password_page="https://myaccount.google.com/apppasswords",
    other_names=("google", "google workspace", "google calendar"),
)
PROTON = Provider(
    "Proton",
    r"proton\.me|protonmail\.(?:com|ch)|pm\.me",
    "imap://127.0.0.1:1143",
    "smtp://127.0.0.1:1025",
    other_names=("protonmail", "proton mail"),
)
OUTLOOK = Provider(
    "Outlook",
    rf"(?:outlook|hotmail|live)\.{_ANY_COUNTRY}|msn\.com|[\w-]+\.onmicrosoft\.com",
    other_names=("outlook.com", "hotmail", "microsoft", "microsoft 365", "office 365", "office365"),
)
PROVIDERS = (
    GMAIL,
    ICLOUD,
    OUTLOOK,
    Provider(
        "Fastmail",
        r"fastmail\.(?:com|fm)",
        "imaps://imap.fastmail.com:993",
        "smtps://smtp.fastmail.com:465",
        password_page="https://app.fastmail.com/settings/security/apps",
        caldav="https://caldav.fastmail.com",
        carddav="https://carddav.fastmail.com",
    ),
    Provider(
        "Yahoo",
        r"yahoo\.(?:com|co\.uk|ca|de|fr|es|it)|ymail\.com|rocketmail\.com",
        "imaps://imap.mail.yahoo.com:993",
        "smtps://smtp.mail.yahoo.com:465",
        password_page="https://login.yahoo.com/account/security",
    ),
    Provider(
        "AOL",
        r"aol\.com",
        "imaps://imap.aol.com:993",
        "smtps://smtp.aol.com:465",
        password_page="https://login.aol.com/account/security",
    ),
    PROTON,
    Provider(
        "Posteo",
        r"posteo\.(?:de|net)",
        "imaps://posteo.de:993",
        "smtps://posteo.de:465",
        caldav="https://posteo.de:8443",
        carddav="https://posteo.de:8843",
    ),
    Provider(
        "GMX",
        r"gmx\.(?:de|net|at|ch)",
        "imaps://imap.gmx.net:993",
        "smtps://mail.gmx.net:465",
        imap_starts_off=True,
        caldav="https://caldav.gmx.net",
        carddav="https://carddav.gmx.net",
    ),
    Provider(
        "GMX.com",
        r"gmx\.(?:com|us|co\.uk|fr|es)",
        "imaps://imap.gmx.com:993",
        "smtps://mail.gmx.com:465",
        imap_starts_off=True,
    ),
    Provider(
        "WEB.DE",
        r"web\.de",
        "imaps://imap.web.de:993",
        "smtp://smtp.web.de:587",
        imap_starts_off=True,
        caldav="https://caldav.web.de",
        carddav="https://carddav.web.de",
    ),
    Provider(
        "mailbox.org",
        r"mailbox\.org",
        "imaps://imap.mailbox.org:993",
        "smtps://smtp.mailbox.org:465",
        caldav="https://dav.mailbox.org",
    ),
    Provider(
        "Zoho",
        r"zoho(?:mail)?\.com",
        "imaps://imap.zoho.com:993",
        "smtps://smtp.zoho.com:465",
        password_page="https://accounts.zoho.com/home#security/app_password",
        imap_starts_off=True,
    ),
    Provider(
        "Zoho EU",
        r"zoho(?:mail)?\.eu",
        "imaps://imap.zoho.eu:993",
        "smtps://smtp.zoho.eu:465",
        password_page="https://accounts.zoho.eu/home#security/app_password",
        imap_starts_off=True,
    ),
    Provider(
        "Yandex",
        r"yandex\.(?:com|ru|by|kz)|ya\.ru",
        "imaps://imap.yandex.com:993",
        "smtps://smtp.yandex.com:465",
        password_page="https://id.yandex.ru/security/app-passwords",
        imap_starts_off=True,
    ),
    Provider(
        "Mail.ru",
        r"(?:mail|inbox|list|bk|internet)\.ru",
        "imaps://imap.mail.ru:993",
        "smtps://smtp.mail.ru:465",
        password_page="https://account.mail.ru/user/2-step-auth/passwords",
    ),
    Provider("Tuta", r"tuta\.(?:com|io)|tutanota\.(?:com|de)|tutamail\.com|keemail\.me", other_names=("tutanota",)),
    Provider("HEY", r"hey\.com"),
)


def provider_of(address: str) -> Provider | None:
    domain = address.rpartition("@")[2].lower()
    return next((each for each in PROVIDERS if re.fullmatch(each.domains, domain)), None)


def provider_named(name: str) -> Provider | None:
    """By its name, one of its domains or an address there. A web address is no name, though it may end in one."""
    if "/" in name:
        return None
    named = (each for each in PROVIDERS if name.lower() in (each.name.lower(), *each.other_names))
    return next(named, None) or provider_of(name)
