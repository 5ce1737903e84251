"""Whether the owner's own mail server vouched for the domain in From."""

import re

from tools.core.text.clean import is_address
from tools.mail.content.parts import Headers
from tools.mail.content.syntax import people, tokens, unquoted
from tools.mail.letter import Authentication

MAX_CHARACTERS = 16_000

# Under a country's two letters, a short or generic label is most likely a public suffix: co.uk, com.au, gouv.fr.
_SUFFIX = re.compile(r"[^.]+|(?:[^.]{1,3}|gouv|govt|info|name|firm|asso|nome|school|police)\.[a-z]{2}")
_PAIR = re.compile(r"(?:^| )([\w./-]+) ?= ?(\S*)")


def verdict(headers: Headers, authority: str | None) -> Authentication:
    """Only the topmost header counts: the server adds its own above any that the sender forged."""
    domain = _from_domain(headers.get("from", []))
    if not authority or not domain or "authentication-results" not in headers:
        return Authentication.UNKNOWN
    server, *clauses = _clauses(headers["authentication-results"][0])
    if not _is_authority(server, authority.lower()):
        return Authentication.UNKNOWN
    verdicts = {_clause_verdict(clause, domain) for clause in clauses}
    if Authentication.FAIL in verdicts:
        return Authentication.FAIL
    if Authentication.PASS in verdicts:
        return Authentication.PASS
    return Authentication.UNKNOWN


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


def _is_authority(clause: str, authority: str) -> bool:
    server = re.fullmatch(r"([\w.-]+)(?: \d+)?", clause)
    if server is None:
        return False
    if authority.startswith("*."):
        return server[1].endswith(authority[1:])
    return server[1] == authority


def _aligned(signer: str, domain: str) -> bool:
    """A signer vouches for itself and what is below it. Upwards, any tenant of a shared domain could speak for it."""
    return signer == domain or (bool(signer) and domain.endswith(f".{signer}") and not _SUFFIX.fullmatch(signer))
