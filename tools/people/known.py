"""The people whom the owner knows, and whom an unknown address could be taken for. Pure rules."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum
from itertools import chain, combinations

from tools.core.text.clean import fold
from tools.core.text.i18n import tr
from tools.people import likeness
from tools.people.likeness import domain_of, is_public, organisation

# Shorter names of domains differ by one letter all the time.
_SHORTEST_IMITATED = 5


class Doubt(StrEnum):
    FAILED_CHECK = "fail"
    LOOKALIKE = "lookalike"
    NAMESAKE = "namesake"


@dataclass(frozen=True)
class Suspicion:
    doubt: Doubt
    # The known domain or address.
    resembles: str = ""

    def sentence(self, address: str) -> str:
        domain = domain_of(address)
        if self.doubt == Doubt.FAILED_CHECK:
            return tr("The sender failed the check, so the address may be forged.")
        if self.doubt == Doubt.NAMESAKE:
            return tr("Look-alike: you know {known}, and this is {address}.", known=self.resembles, address=address)
        if self.resembles:
            return tr("Look-alike: {domain} is not {known}, which you know.", domain=domain, known=self.resembles)
        return tr("Look-alike: {domain} mixes letters of several alphabets.", domain=domain)


class KnownPeople:
    def __init__(self, people: Iterable[tuple[str, str]] = ()) -> None:
        """Each is an address and a name. Of namesakes, the last is the one that a warning names."""
        self._addresses: set[str] = set()
        self._domains: set[str] = set()
        self._by_name: dict[str, str] = {}
        self._by_stem: dict[str, str] = {}
        self._by_label: dict[str, str] = {}
        for address, name in people:
            self.add(address, name)

    def __contains__(self, address: str) -> bool:
        return address in self._addresses

    def __len__(self) -> int:
        return len(self._addresses)

    def add(self, address: str, name: str) -> None:
        self._addresses.add(address)
        domain = domain_of(address)
        self._domains.add(domain)
        if len(_label(domain)) >= _SHORTEST_IMITATED and not is_public(domain):
            self._by_label[_label(domain)] = domain
        self._by_stem[_stem(address)] = address
        if words := _words(name):
            self._by_name[words] = address

    def of_sender(self, address: str, name: str, *, by_program: bool = False) -> Suspicion | None:
        """Stricter than for a recipient, since most mail comes from people whom the owner never wrote to.

        `by_program` is for verified, automatic mail. A firm sends that from many domains of its own.
        """
        domain = domain_of(address)
        if address in self or (by_program and likeness.is_relay(domain)):
            return None
        if known := self._imitated_on_purpose(domain):
            return Suspicion(Doubt.LOOKALIKE, known)
        if likeness.mixes_scripts(likeness.readable(domain)):
            return Suspicion(Doubt.LOOKALIKE)
        if not by_program and (known := self._with_an_addition(domain)):
            return Suspicion(Doubt.LOOKALIKE, known)
        for known in chain(self._named_in(name), () if by_program else self._firms_like(address, name)):
            is_colleague = organisation(domain_of(known)) == organisation(domain) and not is_public(domain)
            if not is_colleague:
                return Suspicion(Doubt.NAMESAKE, known)
        return None

    def of_recipient(self, address: str, name: str = "") -> Suspicion | None:
        """A slip of the owner's or the model's counts too."""
        if address in self:
            return None
        domain = domain_of(address)
        if known := next(self._imitated(domain), None):
            return Suspicion(Doubt.LOOKALIKE, known)
        if likeness.mixes_scripts(likeness.readable(domain)):
            return Suspicion(Doubt.LOOKALIKE)
        if known := self._by_name.get(_words(name)) or self._by_stem.get(_stem(address)):
            return Suspicion(Doubt.NAMESAKE, known)
        return None

    def warnings(self, recipients: Sequence[tuple[str, str]]) -> list[str]:
        """For a card, about its recipients or guests."""
        found = ((address, self.of_recipient(address, name)) for address, name in recipients)
        return [suspicion.sentence(address) for address, suspicion in found if suspicion]

    def _imitated(self, domain: str) -> Iterator[str]:
        if domain in self._domains:
            return
        theirs = organisation(domain)
        shape = likeness.shape(theirs)
        for known in self._domains:
            ours = organisation(known)
            # But amazon.com.au does not pose as amazon.com.
            begins_alike = domain.startswith(f"{known}.") and len(domain) > len(f"{known}.au")
            if ours != theirs and (begins_alike or likeness.one_slip(shape, likeness.shape(ours))):
                yield known

    def _imitated_on_purpose(self, domain: str) -> str | None:
        if is_public(domain):
            return None
        for known in self._imitated(domain):
            is_twin = likeness.shape(known) == likeness.shape(domain) or domain.startswith(known)
            if is_twin or len(_label(known)) >= _SHORTEST_IMITATED:
                return known
        return None

    def _with_an_addition(self, domain: str) -> str | None:
        """Like supplier-billing.com beside supplier.de."""
        label = _label(domain)
        if label in self._by_label:
            return None
        parts = (label.partition("-")[0], label.rpartition("-")[0])
        return next((self._by_label[part] for part in parts if part in self._by_label), None)

    def _named_in(self, name: str) -> Iterator[str]:
        """The known addresses that the name spells out, or whose full names are in it, as in "Dr. Ann M. Lee"."""
        yield from (each for each in re.findall(r"[\w.+-]{1,64}@[\w.-]+\w", fold(name)) if each in self)
        words = _words(name).split()[:8]
        for size in range(len(words), 1, -1):
            for some in combinations(words, size):
                if known := self._by_name.get(" ".join(some)):
                    yield known

    def _firms_like(self, address: str, name: str) -> Iterator[str]:
        """The known addresses whose firm has that name, or that differ only in their ending."""
        words = _words(name)
        if (known := self._by_name.get(words)) and words in likeness.shape(domain_of(known)):
            yield known
        if (known := self._by_stem.get(_stem(address))) and not is_public(domain_of(address)):
            yield known


def _stem(address: str) -> str:
    return address.rpartition(".")[0]


def _label(domain: str) -> str:
    """The organisation's name, without its ending."""
    return organisation(domain).partition(".")[0]


def _words(name: str) -> str:
    """The same for "Lee, Ann" and "Ann Lee"."""
    return " ".join(sorted(map(likeness.shape, re.findall(r"\w+", fold(name[:200])))))
