"""Whether the owner's own mail server vouched for the domain in From."""

import re
from typing import NamedTuple

from tools.core.text.clean import is_address
from tools.mail.content.parts import Headers
from tools.mail.content.syntax import people, tokens, unquoted
from tools.mail.letter import Authentication

MAX_CHARACTERS = 16_000

# Under a country's two letters, a short or generic label is most likely a public suffix: co.uk, com.au, gouv.fr.
_SUFFIX = re.compile(r"[^.]+|(?:[^.]{1,3}|gouv|govt|info|name|firm|asso|nome|school|police)\.[a-z]{2}")
_PAIR = re.compile(r"(?:^| )([\w./-]+) ?= ?(\S*)")
_DMARC = re.compile(r"dmarc(?:/\d+)? ?=")
# These spread their results over several headers, and write a DMARC result whatever it is. With any other provider,
# the header below its own may be the sender's.
_SEVERAL_HEADERS = ("*.icloud.com", "*.messagingengine.com", "mail.protonmail.ch")


class Stamp(NamedTuple):
    """The id in a mail's topmost Authentication-Results, and the domain in its From."""

    server: str | None
    sender_domain: str | None


def top_stamp(headers: Headers) -> Stamp:
    top = headers.get("authentication-results", [""])[0]
    return Stamp(_server(_clauses(top)[0]), _from_domain(headers.get("from", [])))


def is_suffix(domain: str) -> bool:
    return _SUFFIX.fullmatch(domain) is not None


def verdict(headers: Headers, authority: str | None) -> Authentication:
    """Only what is topmost counts: the server adds its own results above any that the sender forged."""
    domain = _from_domain(headers.get("from", []))
    if not authority or not domain:
        return Authentication.UNKNOWN
    clauses = _own_results(headers.get("authentication-results", []), authority.lower())
    verdicts = {_clause_verdict(clause, domain) for clause in clauses}
    if Authentication.FAIL in verdicts:
        return Authentication.FAIL
    if Authentication.PASS in verdicts:
        return Authentication.PASS
    return Authentication.UNKNOWN


def _own_results(values: list[str], authority: str) -> list[str]:
    """Those of the topmost header or, where the provider writes several, of all down to its DMARC result."""
    # An owner may have named one of the provider's many hosts.
    provider = next((each for each in _SEVERAL_HEADERS if _is_authority(authority, each)), None)
    if provider is None:
        values = values[:1]
    leading = []
    for value in values:
        server, *clauses = _clauses(value)
        if not _is_authority(_server(server), provider or authority):
            break
        leading.append(clauses)
        if any(map(_DMARC.match, clauses)):
            return [clause for header in leading for clause in header]
    return leading[0] if leading else []


def _clause_verdict(clause: str, domain: str) -> Authentication:
    """What one result, like `dkim=pass header.d=example.com`, says of the domain."""
    if not _PAIR.match(clause):
        return Authentication.UNKNOWN
    (method, result), *properties = _PAIR.findall(clause)
    method = method.partition("/")[0]
    facts = dict(properties)
    if len(facts) < len(properties):
        return Authentication.UNKNOWN  # A property that stands twice may be the sender's doing.
    if method == "dmarc" and facts.get("header.from") == domain and result in ("pass", "fail"):
        return Authentication(result)
    signer = facts.get("header.d") or facts.get("header.i", "").rpartition("@")[2]
    if method == "dkim" and result == "pass" and _aligned(signer, domain):
        return Authentication.PASS
    return Authentication.UNKNOWN


def _from_domain(values: list[str]) -> str | None:
    if len(values) != 1 or len(values[0]) > MAX_CHARACTERS:
        return None
    senders = people(values[0])
    # With a second bare `@`, the server may have judged another address than the one we show.
    signs = sum(token.count("@") for token in tokens(values[0]) if len(token) == 1 or token[0] not in '"(')
    if len(senders) != 1 or signs != 1 or not is_address(senders[0].address):
        return None
    return senders[0].address.rpartition("@")[2]


def _clauses(value: str) -> list[str]:
    """In lower case, without comments, and with quoted strings made unable to pass for structure."""
    if len(value) > MAX_CHARACTERS:
        return [""]
    kept = []
    for token in tokens(value.lower()):
        if token in ('"', "(", ")"):
            return [""]
        if token[0] == '"':
            token = re.sub(r"[\s;=]", "?", unquoted(token)) or "?"
        elif token[0] == "(":
            token = " "
        kept.append(token)
    return [" ".join(clause.split()) for clause in "".join(kept).split(";")]


def _server(clause: str) -> str | None:
    named = re.fullmatch(r"([\w.-]+)(?: \d+)?", clause)
    return named[1] if named else None


def _is_authority(server: str | None, authority: str) -> bool:
    if server and authority.startswith("*."):
        return server.endswith(authority[1:])
    return server == authority


def _aligned(signer: str, domain: str) -> bool:
    """A signer vouches for itself and what is below it. Upwards, any tenant of a shared domain could speak for it."""
    return signer == domain or (bool(signer) and domain.endswith(f".{signer}") and not is_suffix(signer))
