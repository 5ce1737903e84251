"""Whose site a link leads to. Pure rules."""

from contextlib import suppress

from tools.core.errors import Failure
from tools.core.net import guarded_fetch
from tools.mail.content.authentication import is_suffix
from tools.people import likeness


def host_of(url: str) -> str | None:
    """None if the guarded fetcher would refuse the link."""
    with suppress(Failure):
        return guarded_fetch.check(url)
    return None


def belongs_to(host: str, domain: str) -> bool:
    """Whether the host is the domain or another name of the same organisation."""
    host = host.rstrip(".")
    if not domain[-1:].isalpha():
        return host == domain
    organisation = likeness.organisation(domain)
    if is_suffix(organisation):
        organisation = domain.removeprefix("www.")
    return host == organisation or host.endswith(f".{organisation}")


def is_senders(host: str, address: str) -> bool:
    """A domain at which anyone can get an address is no sender's own."""
    domain = likeness.domain_of(address)
    return not likeness.is_public(domain) and belongs_to(host, domain)
