"""Finding sign-in, verification and reset links: a link that carries a token, and says or is said to be one."""

import re
from base64 import urlsafe_b64decode
from bisect import bisect_left
from collections.abc import Iterator
from urllib.parse import unquote

from tools.core.privacy.sealing.scan import LINK, Scan, Word, pattern
from tools.core.privacy.sealing.words import WordRole

_REACH = 300
# A mail with no more links than this is about one thing; one with more may be a newsletter.
_FEW = 5
_OPENING = 100
# A link with none of these cannot say what it is. The last is "http" in base64.
_HINTS = "reset passw magic verif confirm activat validat recover login sign auth otp oobc one-time onetime ahr0c"
_PURPOSE = (
    r"(?<![a-z])(?:reset|passwordless|magic(?:[-_]?(?:link|login))?(?![a-z])|recover|oobcode|otp(?![a-z])|one[-_]?time"
    r"|(?:set|new|create|change|forgot)[-_/]?passw|passwords?[-_/]?(?:reset|edit|new|set)|auto[-_]?login"
    r"|(?:verify|confirm|activate|validate)[-_/]?(?:e-?mail|account|user|login|device|signup)"
    r"|(?:e-?mail|account|user|auth|signup)s?[-_/]?(?:verif|confirm|activat)"
    r"|(?:login|sign[-_]?in|confirmation|verification|activation)[-_/]?(?:token|link|key|code))"
)
_WEAK_PURPOSE = r"(?<![a-z])(?:verify|verification|activate|activation|log[-_]?in|sign[-_]?in|auth)(?![a-z])"
_UNRELATED = r"unsubscribe|opt[-_]?out|preferences|newsletter|subscription|/(?:blog|articles?|help|docs|support)/"
_MEASURING = r"(?i)[?&](?:utm_\w+|mc_[ce]id|[fg]b?clid|ref|source|campaign|trk|_hs\w+)=[^&]*"
# What footers and advice say of passwords.
_ADVICE = "(?i)forgot|change|vergess|andern|oubli|olvid|cambi|esquec|alter|dimentic|verget"
_BASE64_ADDRESS = r"aHR0c[A-Za-z\d_-]{16,}"
_SLUG = r"[-_]*+(?:(?:(?:[A-Z]?[a-z]{2,18}+){1,3}+|[a-z]|\d{1,4}|[A-Z]{1,3})(?:[-_]++|\Z))*+"
_NAMED_TOKEN = r"(?i)[?&#][\w-]{0,30}(?:token|code|key|ticket|otp|nonce|secret)=(?![{$]|%7B)[^&]{4}"


def has_link(scan: Scan) -> bool:
    return any(self_declared(scan.links)) or any(asked_for(scan))


def self_declared(links: list[str]) -> Iterator[str]:
    """Those whose own address says that they sign in, verify or reset."""
    everything = " ".join(links).lower()
    hints = [hint for hint in _HINTS.split() if hint in everything]
    suspects = {link for link in links if any(map(link.lower().__contains__, hints))} if hints else ()
    return (link for link in suspects if any(map(_says_so, addresses(link))))


def addresses(link: str, depth: int = 3) -> list[str]:
    """The link and each target wrapped in it, apart: a tracker's token must not pass for its target's."""
    if depth == 0:
        return [link]
    # A target that was not escaped may go on to the end.
    own = []
    targets = link.split("://", 1)[1:]
    for part in pattern("[?&]?[^?&]+").findall(link):
        before, _, target = pattern(_BASE64_ADDRESS).sub(_decoded, unquote(part)).partition("://")
        own.append(before)
        if target:
            targets.append(target)
    address = pattern(_MEASURING).sub("", "".join(own))
    kept = [] if pattern(_UNRELATED).search(address.lower().partition("?")[0]) else [address]
    return kept + [inner for target in targets[:3] for inner in addresses(target, depth - 1)]


def _decoded(match: re.Match[str]) -> str:
    whole = match[0] + "A" * (-len(match[0]) % 4)
    return urlsafe_b64decode(whole).decode(errors="replace").rstrip("\0")


def _says_so(address: str) -> bool:
    # An app's own link has no host: `app://login?token=…`.
    path = pattern(r"\A[\w-]+\.[\w.:-]+").sub("", address)
    if purpose := pattern(_PURPOSE).search(path.lower()):
        return has_token(path[purpose.start() :], 12) or bool(pattern(_NAMED_TOKEN).search(path))
    if weak := pattern(_WEAK_PURPOSE).search(path.lower().partition("?")[0]):
        rest = path[weak.end() :]
        return has_token(rest.partition("?")[0], 16) or bool(pattern(_NAMED_TOKEN).search(rest))
    return False


def has_token(path: str, shortest: int) -> bool:
    """Whether a part of it is more than words and short numbers."""
    return any(
        not pattern(_SLUG).fullmatch(part) or pattern("[b-df-hj-np-tv-xz]{7}").search(part)
        for part in pattern(rf"[\w-]{{{shortest},}}").findall(path)
    )


def _is_personal(link: str) -> bool:
    return any(
        has_token(address.partition("/")[2], 5) or pattern(_NAMED_TOKEN).search(address) for address in addresses(link)
    )


def asked_for(scan: Scan) -> Iterator[str]:
    """The personal links by which the text asks its reader to log in, verify or reset."""
    if not scan.links:
        return
    places = [mark.start() for mark in pattern(LINK).finditer(scan.prose)]
    judged = set()
    for word in _action_words(scan):
        if not _asks(scan, word, _is_prominent(word, places)):
            continue
        for index in _links_near(word, places):
            if index in judged:
                continue
            judged.add(index)
            if not _is_remedy(scan, places[index]) and _is_personal(scan.links[index]):
                yield scan.links[index]


def _action_words(scan: Scan) -> list[Word]:
    words = scan.all(WordRole.RESET, WordRole.VERIFY, WordRole.CONFIRM, WordRole.CONFIRMATION, WordRole.LOGIN)
    choices = [word for noun in scan.all(WordRole.PASSWORD) for word in scan.near(noun, 24, WordRole.CHOOSE)]
    return words + [word for word in choices if scan.beside(word, 16, WordRole.PASSWORD)]


def _is_prominent(word: Word, places: list[int]) -> bool:
    """It opens the text, or the text has few links and it is among the first of them."""
    if word.start <= _OPENING or len(places) <= _FEW:
        return True
    return bisect_left(places, word.start) <= 2 and len(places) <= 3 * _FEW


def _links_near(word: Word, places: list[int]) -> list[int]:
    """Of the link before the word and the two after it, the indexes of those within reach."""
    reach = 5 * _REACH if word.start <= _OPENING else _REACH
    after = bisect_left(places, word.start)
    candidates = range(max(after - 1, 0), min(after + 2, len(places)))
    return [index for index in candidates if -_REACH / 2 <= places[index] - word.start <= reach]


def _asks(scan: Scan, word: Word, prominent: bool) -> bool:
    """Whether the word asks the reader to use a login link, with as much support as such a word needs."""
    clear = _is_clear(scan, word)
    if not clear and word.role not in (WordRole.LOGIN, WordRole.VERIFY, WordRole.CHOOSE):
        return False
    if _is_remedy(scan, word.start):
        return False
    if _link_expires(scan, word, clear):
        return clear or not scan.beside(word, 60, WordRole.OTHER)
    clearly_verifies = clear and word.role in (WordRole.VERIFY, WordRole.CONFIRM)
    if scan.near(word, 2 * _REACH, WordRole.NOTICE) and not clearly_verifies:
        return False
    return _is_supported(scan, word, clear, prominent)


def _is_supported(scan: Scan, word: Word, clear: bool, prominent: bool) -> bool:
    """Whether the word stands out, or the mail allows for a reader who did not ask for it."""
    doubts = scan.near(word, 2 * _REACH, WordRole.UNASKED, WordRole.NOT_YOU)
    if any(_says_to_ignore_it(scan, doubt) for doubt in doubts):
        return True
    return clear and (prominent or bool(doubts))


def _link_expires(scan: Scan, word: Word, clear: bool) -> bool:
    start = word.start - (_REACH if clear else 40)
    for limit in scan.between(start, word.end + 2 * _REACH, WordRole.EXPIRY, WordRole.ONE_TIME):
        if scan.beside(limit, 50, WordRole.LINK):
            return True
        if limit.role is WordRole.EXPIRY and scan.beside(limit, 30, WordRole.MINUTES):
            return True
    return False


def _says_to_ignore_it(scan: Scan, doubt: Word) -> bool:
    """As in "If you did not ask for this" or "If this was not you, ignore it"."""
    return doubt.role is WordRole.UNASKED or scan.beside(doubt, 100, WordRole.IGNORE)


def _is_clear(scan: Scan, word: Word) -> bool:
    """Whether its phrase names the deed in full: "reset your password", "confirm your account", "sign-in link"."""
    match word.role:
        case WordRole.RESET:
            return scan.beside(word, 35, WordRole.PASSWORD) or scan.beside(word, 16, WordRole.ACCOUNT, WordRole.LINK)
        case WordRole.CHOOSE:
            return not pattern(_ADVICE).match(scan.prose, word.start)
        case WordRole.LOGIN:
            # A mail whose subject is "Sign in to …" and whose button says so again.
            repeated = word.start <= 2 and any(
                LINK in scan.prose[label.end : label.end + 30] for label in scan.near(word, _REACH, WordRole.LOGIN)[1:]
            )
            return repeated or scan.beside(word, 16, WordRole.LINK)
        case WordRole.CONFIRMATION:
            return scan.beside(word, 4, WordRole.LINK)
    named = scan.beside(word, 25, WordRole.ACCOUNT, WordRole.LOGIN) and not scan.beside(word, 22, WordRole.OTHER)
    return named or (word.role is WordRole.VERIFY and scan.beside(word, 14, WordRole.LINK))


def _is_remedy(scan: Scan, place: int) -> bool:
    """Whether the place is in "If this wasn't you, reset your password", which any notice may say."""
    return any(
        not scan.between(doubt.end, place, WordRole.IGNORE)
        and (scan.one_sentence(doubt.end, place - 1) or "?" in scan.prose[doubt.end : doubt.end + 3])
        for doubt in scan.between(place - 160, place, WordRole.NOT_YOU, WordRole.UNASKED)[-2:]
    )
