"""Reading recipients as they are given."""

import re
import unicodedata
from collections.abc import Container, Iterable

from tools.core.errors import bad_call, invalid
from tools.core.text.clean import clean, is_address, one_line
from tools.core.text.i18n import tr
from tools.mail.letter import Person

_NAMED = re.compile(r"(?P<name>[^<>]*)<(?P<address>[^<>]+)>")


def header_text(text: str, field: str) -> str:
    """Without the fences that a model may copy along. Nothing in it can start another header."""
    if clean(text) != text or any(unicodedata.category(c) in ("Cc", "Zl", "Zp") for c in text):
        raise bad_call(f"{field} must be one line, with no control characters.")
    return re.sub(r"</?outside>", "", text).strip()


def parse(given: str, field: str) -> Person:
    text = header_text(given, field)
    named = _NAMED.fullmatch(text)
    address, name = (named["address"], named["name"].strip().strip('"')) if named else (text, "")
    address = address.strip().lower().removeprefix("mailto:")
    # With an address for a name, "a@example.org, Bob <b@example.org>" would quietly lose a recipient.
    person = sendable(Person(address, name)) if "@" not in name or name.lower() == address else None
    if person is None:
        hint = f"Each entry of {field} must be one mail address, alone or as Name <address>."
        raise invalid(tr("I need a valid mail address for each recipient."), hint=hint)
    return person


def sendable(person: Person) -> Person | None:
    """With its domain in ASCII, which is how the card shows it too, and no name that could pass for an address."""
    local, _, domain = person.address.rpartition("@")
    if not (is_address(person.address) and all(local.split("."))) or "=?" in local:
        return None
    try:
        encoded = domain.encode("idna")
        # The codec rewrites some letters, such as ß, and would so name another domain.
        if not domain.isascii() and encoded.decode("idna") != unicodedata.normalize("NFC", domain):
            return None
    except UnicodeError:
        return None
    if re.search(r"[@<>]|=\?", unicodedata.normalize("NFKC", person.name)):
        name = ""
    else:
        name = one_line(person.name, 100)
    return Person(f"{local}@{encoded.decode()}", name)


def distinct(people: Iterable[Person], without: Container[str] = ()) -> tuple[Person, ...]:
    kept: dict[str, Person] = {}
    for person in filter(None, map(sendable, people)):
        if person.address not in without:
            kept.setdefault(person.address, person)
    return tuple(kept.values())
