"""Whether a domain or a name only looks familiar. Pure rules."""

import re
import unicodedata
from contextlib import suppress
from functools import lru_cache

from tools.core.text.clean import fold

# Anyone can get an address here, so the domain says nothing of who writes.
_PUBLIC = re.compile(
    r"(?:gmail|googlemail|icloud|me|mac|mail|email|ymail|msn|aol|fastmail|hey|qq|163|126|naver|tutanota|zoho)\.com"
    r"|(?:outlook|hotmail|live|yahoo|gmx|yandex|proton|protonmail)(?:\.com?)?\.[a-z]{2,3}"
    r"|(?:web|t-online|posteo|freenet)\.de|mail\.ru|(?:orange|free)\.fr|libero\.it|mailbox\.org|pm\.me"
)

# These write in their users' names.
_RELAYS = re.compile(
    r"(?:github|gitlab|google|linkedin|atlassian|slack|dropbox|figma|facebookmail|calendly|microsoft|sharepointonline"
    r"|trello|asana|docusign)\.com|(?:atlassian|docusign)\.net|zoom\.us|notion\.so|linear\.app"
)

# Under a country's two letters, these are part of the ending: co.uk, com.au.
_ORGANISATION = re.compile(r"[^.]+\.(?:(?:com?|org|net|ac|edu|gov|gouv|ne|or)\.[a-z]{2}|[^.]+)$")
_TWINS = str.maketrans("0135iаеорсухіјѕԁοανρ", "oleslaeopcyxljsdoavp", "-")


def domain_of(address: str) -> str:
    return address.rpartition("@")[2]


def speaks_for(sender: str, organizer: str) -> bool:
    """The organizer does, and so does a colleague, who may send invitations for them."""
    domain = domain_of(organizer)
    return sender == organizer or (domain_of(sender) == domain and not is_public(domain))


def is_public(domain: str) -> bool:
    return _PUBLIC.fullmatch(domain) is not None


def is_relay(domain: str) -> bool:
    return _RELAYS.fullmatch(organisation(domain)) is not None


@lru_cache(maxsize=4096)
def organisation(domain: str) -> str:
    """Without its subdomains."""
    found = _ORGANISATION.search(domain[-253:])
    return found[0] if found else domain


def party(address: str) -> str:
    """Whom a cap counts an unknown sender as. Whoever has a domain has any number of addresses."""
    local, _, domain = address.rpartition("@")
    if is_public(domain):
        return f"{local.partition('+')[0].replace('.', '')}@{domain}"
    return organisation(domain)


def readable(domain: str) -> str:
    with suppress(UnicodeError):
        return domain.encode().decode("idna")
    return domain


@lru_cache(maxsize=4096)
def shape(text: str) -> str:
    """The same for two texts that a hurried eye takes for each other."""
    return fold(readable(text)).translate(_TWINS).replace("rn", "m").replace("vv", "w")


def one_slip(one: str, other: str) -> bool:
    """Whether they differ by at most one letter added, dropped or changed, or by two that are swapped."""
    if abs(len(one) - len(other)) > 1 or (one[:1] != other[:1] and one[2:] not in other):
        return False
    at = next((n for n, (a, b) in enumerate(zip(one, other, strict=False)) if a != b), min(len(one), len(other)))
    one = one[at:]
    other = other[at:]
    swapped = one[:2] == other[:2][::-1] and one[2:] == other[2:]
    return one[1:] == other[1:] or one[1:] == other or one == other[1:] or swapped


def mixes_scripts(text: str) -> bool:
    """Whether a word mixes Latin, Greek and Cyrillic letters, as only a look-alike does."""
    alike = {"LATIN", "GREEK", "CYRILLIC"}
    return any(
        len({unicodedata.name(c, "?").split()[0] for c in word} & alike) > 1 for word in re.findall(r"\w+", text)
    )
