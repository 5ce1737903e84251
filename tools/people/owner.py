"""Who the owner is: their name, and which addresses are theirs."""

import re
from collections.abc import Iterable

from tools.core.errors import invalid
from tools.core.storage.preferences import Preference, is_off
from tools.core.text.clean import is_address, one_line
from tools.core.text.i18n import deferred, ntr, tr
from tools.core.text.typed import and_, is_one_of

LONGEST_NAME = 100
MOST_ADDRESSES = 50

_GMAIL = ("gmail.com", "googlemail.com")
# What stands before <an address> is a name, unless it is an address itself.
_NAME_BEFORE_ADDRESS = re.compile(r'(?:"[^"]*"\s*|(?<![^\s,;])(?:[^\s@,;<>]+\s+)*[^\s@,;<>]*)<(?=[^<>]*@)')


def mailbox_of(address: str) -> str:
    """The same for all spellings that reach one mailbox: with a +tag, and at Gmail with dots."""
    local, _, domain = address.lower().rpartition("@")
    local = local.partition("+")[0]
    if domain in _GMAIL:
        return f"{local.replace('.', '')}@{_GMAIL[0]}"
    return f"{local}@{domain}"


class OwnAddresses:
    def __init__(self, addresses: Iterable[str]) -> None:
        self._mailboxes = {mailbox_of(address) for address in addresses if address}

    def __contains__(self, address: object) -> bool:
        return isinstance(address, str) and mailbox_of(address) in self._mailboxes


def _parse_name(typed: str) -> str:
    name = one_line(typed).strip('"“”„«» ')
    if is_off(name):
        return ""
    if len(name) > LONGEST_NAME or re.search(r"[@<>]|=\?", name):
        raise invalid(tr("Give your name alone, with no address, in at most {most} characters.", most=LONGEST_NAME))
    return name


def _parse_addresses(typed: str) -> tuple[str, ...]:
    if is_off(typed):
        return ()
    words = re.findall(r"[^\s,;<>]+", _NAME_BEFORE_ADDRESS.sub(" ", one_line(typed, 5000)).lower())
    words = [word for word in words if not is_one_of(word, and_())]
    addresses = tuple(dict.fromkeys(word.removeprefix("mailto:").rstrip(".") for word in words))
    for address in addresses:
        if not is_address(address):
            raise invalid(tr("“{word}” is no mail address. Separate addresses with commas.", word=address[:60]))
    if len(addresses) > MOST_ADDRESSES:
        raise invalid(ntr("Give at most {n} address.", "Give at most {n} addresses.", MOST_ADDRESSES))
    return addresses


NAME = Preference(
    name="name",
    label=deferred("Your name"),
    default="",
    stored_as=str,
    parse=_parse_name,
    show=lambda name: name or tr("none"),
    suggestions=["none"],
)
ADDRESSES: Preference[tuple[str, ...]] = Preference(
    name="addresses",
    label=deferred("Your other addresses"),
    default=(),
    stored_as=tuple[str, ...],
    parse=_parse_addresses,
    show=lambda addresses: ", ".join(addresses) or tr("none"),
    suggestions=["none"],
)
