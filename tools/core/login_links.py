"""Finding sign-in, verification and reset links: a link that carries a token, and says or is said to be one."""

from bisect import bisect_left
from urllib.parse import unquote

from tools.core.login_scan import LINK, Scan, Word, pattern
from tools.core.login_words import Role

_REACH = 300
# A mail with no more links than this is about one thing; one with more may be a newsletter.
_FEW = 5
_OPENING = 100
_HINTS = ("reset", "passw", "magic", "verif", "confirm", "activat", "recover", "login", "sign", "auth", "otp", "oobc")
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
_NAMED_TOKEN = r"(?i)[?&#][\w-]{0,30}(?:token|code|key|ticket|otp|nonce|secret)=[^&]{4}"


def has_link(scan: Scan) -> bool:
    return bool(scan.links) and (_one_says_so(scan.links) or _words_say_so(scan))


def _one_says_so(links: list[str]) -> bool:
    everything = " ".join(links).lower()
    hints = [hint for hint in _HINTS if hint in everything]
    return any(_says_so(link) for link in links if any(map(link.lower().__contains__, hints)))


def _says_so(link: str) -> bool:
    # A tracker's own token is not the target's, so a target that can be read is judged alone.
    for address in unquote(unquote(link)).split("://")[-1:] + [link.split("?")[0]] * ("%2" not in link):
        address = pattern(_MEASURING).sub("", address)
        path = address.partition("/")[2]
        if pattern(_UNRELATED).search(address.lower()):
            continue
        if (purpose := pattern(f"(?i){_PURPOSE}").search(path)) and (
            _has_token(path[purpose.start() :], 12) or pattern(_NAMED_TOKEN).search(path)
        ):
            return True
        if weak := pattern(f"(?i){_WEAK_PURPOSE}").search(path.split("?")[0]):
            rest = path[weak.end() :]
            if pattern(_NAMED_TOKEN).search(rest) or _has_token(rest.split("?")[0], 16):
                return True
    return False


def _has_token(path: str, shortest: int) -> bool:
    """Whether a part of it is neither a word nor a short number."""
    if pattern(r"[\da-f]{8}-[\da-f]{4}-").search(path):
        return True
    for part in pattern(rf"[\w-]{{{shortest},}}").findall(path):
        if not pattern(r"(?:(?:[A-Z]?[a-z]{1,18}+){1,3}+(?:[-_]+|\Z)|(?:\d{1,4}|[A-Z]{1,3})(?:[-_]|\Z))++").fullmatch(
            part
        ):
            return True
    return False


def _is_personal(link: str) -> bool:
    address = pattern(_MEASURING).sub("", unquote(link).split("://")[-1])
    if pattern(_UNRELATED).search(address.lower()):
        return False
    return _has_token(address.partition("/")[2], 5) or pattern(_NAMED_TOKEN).search(address) is not None


def _words_say_so(scan: Scan) -> bool:
    purposes = scan.all(Role.RESET, Role.CHOOSE, Role.VERIFY, Role.CONFIRM, Role.LOGIN, Role.ONE_TIME)
    if not purposes:
        return False
    places = [mark.start() for mark in pattern(LINK).finditer(scan.prose)]
    personal: dict[int, bool] = {}
    for word in purposes:
        if not _asks(scan, word):
            continue
        first = bisect_left(places, word.start)
        for index in range(max(first - 1, 0), min(first + 2, len(places))):
            if -_REACH / 2 <= places[index] - word.start <= _REACH and not _is_remedy(scan, places[index]):
                if index not in personal:
                    personal[index] = _is_personal(scan.links[index])
                if personal[index]:
                    return True
    return False


def _asks(scan: Scan, word: Word) -> bool:
    """Whether the word asks the reader to use a login link, with as much support as such a word needs."""
    match word.role:
        case Role.RESET:
            plain = scan.beside(word, 35, Role.PASSWORD) or scan.beside(word, 16, Role.ACCOUNT, Role.LINK)
        case Role.VERIFY | Role.CONFIRM:
            plain = scan.beside(word, 25, Role.ACCOUNT, Role.LOGIN) and not scan.beside(word, 22, Role.OTHER)
            plain = plain and not pattern(r"(?i)ation e-?mail|ied\b|ed\b").match(scan.prose, word.end)
            plain = plain or (word.role is Role.VERIFY and scan.beside(word, 14, Role.LINK))
        case Role.LOGIN:
            plain = scan.beside(word, 16, Role.LINK)
        case _:
            plain = False
    hinted = word.role in (Role.LOGIN, Role.VERIFY) or (
        word.role is Role.CHOOSE and scan.beside(word, 16, Role.PASSWORD)
    )
    if not (plain or hinted) or _is_remedy(scan, word.start):
        return False
    for limit in scan.near(word, 2 * _REACH, Role.EXPIRY, Role.ONE_TIME):
        if scan.beside(limit, 50, Role.LINK) or (limit.role is Role.EXPIRY and scan.beside(limit, 30, Role.MINUTES)):
            return plain or not scan.beside(word, 60, Role.OTHER)
    if scan.near(word, 2 * _REACH, Role.NOTICE) and not (plain and word.role in (Role.VERIFY, Role.CONFIRM)):
        return False
    doubts = scan.near(word, 2 * _REACH, Role.UNASKED, Role.NOT_YOU)
    if any(doubt.role is Role.UNASKED or scan.beside(doubt, 100, Role.IGNORE) for doubt in doubts):
        return True
    if word.role is Role.CHOOSE:
        plain = not pattern("(?i)forgot|vergess|oubli|olvid|esquec|dimentic|verget|change").match(
            scan.prose, word.start
        )
    return plain and (len(scan.links) <= _FEW or word.start <= _OPENING or bool(doubts))


def _is_remedy(scan: Scan, place: int) -> bool:
    """Whether the place is in "If this wasn't you, reset your password", which any notice may say."""
    return any(
        not scan.between(doubt.end, place, Role.IGNORE)
        and (scan.one_sentence(doubt.end, place - 1) or "?" in scan.prose[doubt.end : doubt.end + 3])
        for doubt in scan.between(place - 160, place, Role.NOT_YOU, Role.UNASKED)[-2:]
    )
