"""Finding what may be a code in the middle of a sentence, which need not call it one.

A reference comes with a word that says whose it is. A number with no such word is there to be typed in.
"""

import re
from collections.abc import Iterator, Sequence

from tools.core.privacy.sealing.codes import VALUE, is_alone, is_introduced, is_labelled
from tools.core.privacy.sealing.lone_tokens import UNSAYABLE
from tools.core.privacy.sealing.scan import pattern
from tools.core.privacy.sealing.setting import OPENING, Setting, Source
from tools.core.privacy.sealing.words import WordRole

_ENOUGH = 5
# No setting makes up for a weak shape that its sentence does not hand over.
_ENOUGH_ALONE = 3
_DEEDS = (WordRole.LOGIN, WordRole.VERIFY, WordRole.CONFIRM, WordRole.RESET, WordRole.SECURITY)
_HANDING_OVER = (WordRole.ENTER, WordRole.CODE, WordRole.OTP)
_WARNINGS = (WordRole.MINUTES, WordRole.SECRECY, WordRole.ONE_TIME, WordRole.NOT_YOU, WordRole.UNASKED)
_CANDIDATE = rf"{VALUE} | (?<![\w@/.-]) (?=[a-z]*{UNSAYABLE}) [a-z]{{5,8}} (?![\w@/-]|\.\w)"
# What is no code elsewhere, but is one right after "enter" or "code" in a login mail.
_DIGIT = "(?:zero|one|two|three|four|five|six|seven|eight|nine)"
_DICTATED = rf"""(?x) [^\n.\d]{{0,12}}? (?<![!-~])
    ( \d{{4,8}} | \d{{3}}\.\d{{3}} | [A-Z]{{5,12}} | {_DIGIT} (?:[ ,-]{{1,2}}{_DIGIT}){{3,7}}
    | (?<=is[ ]) [a-z]{{3,9}}-[a-z]{{3,9}} (?=[.,\n]) )
    (?! [\w-] | [.,:]\d | [ ]\d )
"""
# An authenticator's key or an app's password: three or more groups of four, or the same without spaces.
_KEY = r"(?<![!-~])(?:[A-Z\d]{4}(?: [A-Z\d]{4}){2,15}|[a-z\d]{4}(?: [a-z\d]{4}){3}|[A-Z2-7]{16,64})(?![\w-])"
# So small a word does not say whose number follows.
_NO_LABEL = r"(?:\s[a-z]{2,3}|with|/[a-z]{3,6}) \Z"
_AN_AMOUNT_BEFORE = r"(?:[$€£₹¥₽₺₩*•]|\b(?:USD|EUR|GBP|CHF|INR|Rp|Rs)\.?) ?\Z"
_AN_AMOUNT_AFTER = r"(?i) ?(?:[$£₹¥₺₩đ]|(?:eur|usd|gbp|chf|pln|zł|kr|kc|ft|lei|km|kwh|[kmg]b)\b|руб)"


def codes_in_sentences(setting: Setting) -> Iterator[str]:
    if setting.source is Source.FILE or (setting.source is Source.BULK and not setting.is_short):
        return
    yield from _dictated(setting)
    for value in _candidates(setting):
        shape = _shape_points(value[0])
        if shape is None or _is_something_else(setting, value):
            continue
        tie = _tie_points(setting, value)
        if shape + tie >= _ENOUGH_ALONE and shape + tie + _setting_points(setting, value) >= _ENOUGH:
            yield value[0]


def others_like(setting: Setting, suspects: Sequence[str]) -> Iterator[str]:
    """Backup codes come as a list, in which one may happen to look like a word or a year."""
    outlines = {_outline(value) for value in suspects if len(value) >= 8}
    if not (outlines and setting.nouns):
        return
    for line in setting.scan.prose[: 2 * OPENING].splitlines():
        entries = pattern(r"[A-Za-z\d]{3}[A-Za-z\d-]*").findall(line)
        if all(_outline(entry) in outlines and not (entry.isalpha() and entry.istitle()) for entry in entries):
            yield from entries


def _dictated(setting: Setting) -> Iterator[str]:
    scan = setting.scan
    if not setting.speaks_of_a_login or setting.is_ordinary or setting.is_a_meeting:
        return
    for word in scan.between(0, OPENING, *_HANDING_OVER):
        value = pattern(_DICTATED).match(scan.prose, word.end)
        if value and scan.beside(word, 60, *_DEEDS) and not scan.between(word.end, value.end(), WordRole.LABEL):
            yield value[1]
    for key in pattern(_KEY).findall(scan.prose, 0, OPENING):
        groups = key.split()
        unsayable = [group for group in groups if pattern(rf"{UNSAYABLE}|\d[A-Za-z]|[A-Za-z]\d").search(group)]
        if 2 * len(unsayable) >= len(groups):
            yield key


def _outline(value: str) -> str:
    return pattern(r"\w").sub("x", value)


def _candidates(setting: Setting) -> Iterator[re.Match[str]]:
    prose = setting.scan.prose
    return (value for value in pattern(_CANDIDATE).finditer(prose, 0, 2 * OPENING) if value.start() < OPENING)


def _shape_points(text: str) -> int | None:
    if pattern(r"(?:19|20)\d\d(?:\D(?:19|20)\d\d)?|\d+000|\d+-?[a-z]+").fullmatch(text):
        return None
    if pattern(r"(?:[A-Z]{1,2}-)?(?:\d{6}|\d{3}\W\d{3})|\d\d \d\d \d\d|\d(?:\W\d){3,7}").fullmatch(text):
        return 3
    if pattern(r"\d{5,9}|\d{4}\W\d{4}|\d{3}\W\d{3}\W\d{3}").fullmatch(text):
        return 2
    if pattern(r"\d{4}|\d{10}|\d\d \d\d").fullmatch(text):
        return 1
    characters = pattern(r"[ -]").sub("", text)
    if not 5 <= len(characters) <= 16:
        return None
    if pattern(r"\d[A-Za-z]{1,5}\d|[A-Za-z]\d{1,5}[A-Za-z]").search(characters):
        return 2
    if text.isupper() and pattern(r"[A-Z]{1,3}\d+|\d+[A-Z]{1,3}").fullmatch(characters):
        return 1
    if characters.isalpha() and pattern(UNSAYABLE).search(characters):
        return int(text.isupper())
    return None


def _is_something_else(setting: Setting, value: re.Match[str]) -> bool:
    """An amount, a phone number, or a number with a label. To "type the number" labels nothing."""
    scan = setting.scan
    start, end = value.span()
    is_bold = scan.prose[start - 1] == "*" and scan.prose.startswith("*", end)
    if pattern(_AN_AMOUNT_BEFORE).search(scan.prose, max(start - 5, 0), start) and not is_bold:
        return True
    if pattern(_AN_AMOUNT_AFTER).match(scan.prose, end) or scan.between(start, end, *WordRole):
        return True
    # The number to call "if this was not you".
    if _is_beside(setting, value, 60, 0, WordRole.NOT_YOU, WordRole.UNASKED):
        return True
    if not is_labelled(scan, value):
        return False
    if setting.is_ordinary or setting.has(WordRole.NOTICE) or len(value[0]) < 5:
        return True
    if scan.prose[start - 1] == "#" and _is_beside(setting, value, 8, 0, WordRole.CODE):
        return False
    is_asked_for = setting.is_headed_as_a_login and setting.has(WordRole.ENTER) and is_introduced(scan, value)
    return not (is_asked_for or _is_beside(setting, value, 24, 0, WordRole.ENTER))


def _is_beside(setting: Setting, value: re.Match[str], before: int, after: int, *roles: WordRole) -> bool:
    scan = setting.scan
    words = scan.between(value.start() - before, value.end() + after, *roles)
    return any(scan.one_sentence(min(word.end, value.end()), max(word.start, value.start()) - 1) for word in words)


def _tie_points(setting: Setting, value: re.Match[str]) -> int:
    """How plainly its own sentence hands it over."""
    points = 0
    if _is_beside(setting, value, 24, 12, *_HANDING_OVER):
        points += 2
    if value[0].isalpha() and value[0].islower():
        # Many languages have words that look unsayable.
        return points * _is_beside(setting, value, 8, 0, WordRole.ENTER, WordRole.CODE)
    stands_out = _opens_a_sentence(setting, value) or is_alone(setting.scan, value)
    if stands_out or _is_beside(setting, value, 80, 60, *_DEEDS):
        return points + 2
    if setting.has(*_WARNINGS) or setting.is_headed_as_a_login:
        return points + 1
    if points == 0 and len(value[0]) > 4 and _has_no_label(setting, value):
        return 1
    return points


def _has_no_label(setting: Setting, value: re.Match[str]) -> bool:
    """Only a small word leads up to it, or it stands in mid-sentence beside a price, in an unknown language."""
    prose = setting.scan.prose
    if pattern(_NO_LABEL).search(prose, max(value.start() - 8, 0), value.start()):
        return True
    is_in_mid_sentence = prose[value.start() - 2].islower() and prose[value.end() : value.end() + 2].islower()
    return setting.is_foreign and setting.names_a_price and value[0].isdigit() and is_in_mid_sentence


def _opens_a_sentence(setting: Setting, value: re.Match[str]) -> bool:
    """A house number or a postal code opens a line too, but a capital follows it."""
    prose = setting.scan.prose
    if prose.startswith(" is your ", value.end()):
        return True
    opens = pattern(r"(?:\n|[.!?] )\Z").search(prose, max(value.start() - 2, 0), value.start())
    following = prose[value.end() : value.end() + 2].strip(" ")
    return bool(opens) and following.isalpha() and not following[0].isupper()


def _setting_points(setting: Setting, value: re.Match[str]) -> int:
    # A price alone says nothing, since a payment's code comes with one.
    speaks_of_trade = setting.is_ordinary_at(0, OPENING)
    points = setting.has(*_WARNINGS) + setting.is_headed_as_a_login
    if setting.is_automatic:
        points += 1 + (not speaks_of_trade)
    if setting.source is Source.PERSON and not setting.speaks_of_a_login:
        points -= 2
    if setting.has(WordRole.NOTICE) and not _is_beside(setting, value, 24, 12, WordRole.ENTER):
        points -= 3
    if not _is_beside(setting, value, 24, 12, *_HANDING_OVER) and _looks_like_a_reference(setting, value):
        points -= 2
    if _approves_something(setting, value):
        return points
    if setting.is_ordinary_before(*value.span()):
        return points - 4
    return points - speaks_of_trade


def _looks_like_a_reference(setting: Setting, value: re.Match[str]) -> bool:
    """A name stands next to it, as in "Incident 482913" and "75011 Paris", or it numbers a page."""
    prose = setting.scan.prose
    if pattern(r" [A-Z][a-z]").match(prose, value.end()):
        return True
    if not setting.is_foreign and pattern(r"\b[A-Z][A-Za-z]+ \Z").search(
        prose, max(value.start() - 24, 0), value.start()
    ):
        return True
    return not setting.speaks_of_a_login and any(link.endswith(f"/{value[0]}") for link in setting.scan.links[:10])


def _approves_something(setting: Setting, value: re.Match[str]) -> bool:
    """A payment's code stands amid talk of orders and prices too, but it is kept secret, or typed in to approve."""
    if setting.is_pressing or setting.has(WordRole.SECRECY):
        return True
    scan = setting.scan
    if is_alone(scan, value) and scan.between(value.end(), value.end() + 20, WordRole.ENTER):
        return not scan.between(0, value.start(), WordRole.OTHER)
    if is_alone(scan, value) and value[0].isdigit() and setting.has(WordRole.ENTER) and setting.has(WordRole.EXPIRY):
        return True
    if setting.sets_up_an_account and _is_beside(setting, value, 12, 0, WordRole.CODE):
        return not setting.is_ordinary_at(value.start() - 30, value.start())
    if _is_beside(setting, value, 24, 12, WordRole.ENTER) or is_alone(scan, value):
        return setting.asks_for_approval or _is_beside(setting, value, 80, 60, *_DEEDS)
    if setting.is_ordinary_at(value.start() - 30, value.start()):
        return False
    return _is_beside(setting, value, 80, 60, *_DEEDS)
