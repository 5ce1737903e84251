"""Finding login codes and passwords: a word for a code, tied to a value shaped like one.

The word, the tie and the shape are each worth up to two points, so a weak one needs the others to be strong.
"""

import re
from bisect import bisect_left
from collections.abc import Iterator
from enum import IntEnum

from tools.core.privacy.sealing.scan import LINK, Scan, Word, pattern
from tools.core.privacy.sealing.words import WordRole

_REACH = 300
_ENOUGH = 5
_ACTIONS = (WordRole.LOGIN, WordRole.VERIFY, WordRole.CONFIRM)
_PURPOSES = (WordRole.LOGIN, WordRole.VERIFY, WordRole.RESET, WordRole.ONE_TIME, WordRole.SECURITY)
# Korean is matched in its decomposed form.
_IS = (
    r"(?:\b(?:is|ist|lautet|est|es|e|je|to|ar|er|on|adalah|la|это|هو|הוא)\b"
    r"|है|คือ|是|为|為|は|[\u1102\u110b]\u1173\u11ab)"
)
_INTRODUCTION = rf"(?:[:=]|\s[-–—]|{_IS})[-\s*\"'`“「【\[(]*\Z"
_VALUE = r"""(?x)
    (?<![A-Za-z\d_@/$€£₹¥+&%]) (?<!\d[.,:-]) (?<![A-Za-z]\.(?=[A-Za-z]))
    (?> (?P<cells> [\dA-Z] (?: [\s|-]{1,4} [\dA-Z] (?![A-Za-z\d]) ){3,11} )
      | (?P<digits> \d{6,8} (?=[ ]\d) | (?:[A-Z]{1,2}-)? \d+ (?: [ \-\u2010-\u2013] \d+ ){0,40} )
        (?![A-Za-z\d]|-[A-Za-z])
      | [A-Z\d]{3,4} [ ] (?=[A-Z]{0,3}\d) [A-Z\d]{3,4} (?=\n|\Z)
      | (?! [a-z]+-\d{4,8}\b )
        (?= [a-zA-Z-]{0,20}\d | [A-Z]{3} | [a-z]{3,8}-[a-z]{3,8}-[a-z] ) [A-Za-z\d]+ (?: -[A-Za-z\d]+ ){0,8} )
    (?! [_@/%年円元] | [ ]?[€₽] | [.:]\d | ,\d++(?![ ]?分) | \.[a-z] )
"""


class _Points(IntEnum):
    WEAK = 0
    FAIR = 1
    STRONG = 2


def codes(scan: Scan) -> Iterator[str]:
    nouns = [
        (noun, points)
        for noun in scan.all(WordRole.CODE, WordRole.OTP, WordRole.PASSWORD)
        if (points := _noun_points(scan, noun)) is not None
    ]
    for noun, points in nouns:
        if noun.role is WordRole.PASSWORD and (password := _password(scan, noun, points)):
            yield password
    # A password is mentioned in passing too often to claim the numbers around it.
    nouns = [(noun, points) for noun, points in nouns if noun.role is not WordRole.PASSWORD or points is _Points.STRONG]
    starts = [noun.start for noun, _ in nouns]
    for value in _values(scan, sorted(starts + [word.start for word in scan.all(*_ACTIONS)])):
        if (shape := _shape_points(value)) is None:
            continue
        place = bisect_left(starts, value.start())
        if _is_entered(scan, value, shape) or any(
            _is_tied(scan, noun, value, points, shape) for noun, points in nouns[max(place - 3, 0) : place + 2]
        ):
            yield value[0]


def _values(scan: Scan, places: list[int]) -> Iterator[re.Match[str]]:
    stretches: list[list[int]] = []
    for place in places:
        if stretches and place - _REACH <= stretches[-1][1]:
            stretches[-1][1] = place + 2 * _REACH + 100
        else:
            stretches.append([max(place - _REACH, 0), place + 2 * _REACH + 100])
    for start, end in stretches:
        yield from pattern(_VALUE).finditer(scan.prose, start, end)


def _noun_points(scan: Scan, noun: Word) -> _Points | None:
    """How surely it is a login's code that is meant, or None if it is some other thing's."""
    if noun.role is WordRole.OTP:
        return _Points.STRONG
    purposes = (WordRole.ONE_TIME, WordRole.VERIFY) if noun.role is WordRole.PASSWORD else _PURPOSES
    login, other = _words_apart(scan, noun, *purposes), _words_apart(scan, noun, WordRole.OTHER)
    if login <= min(other, 2):
        return _Points.STRONG
    pressing = scan.near(noun, _REACH, WordRole.UNASKED) or any(
        scan.beside(word, 40, WordRole.EXPIRY) for word in scan.near(noun, _REACH, WordRole.MINUTES)
    )
    if other <= 1 and not (pressing and other):
        return None
    if pressing or scan.beside(noun, 80, WordRole.LOGIN, WordRole.VERIFY, WordRole.RESET):
        return _Points.FAIR
    if any(scan.beside(word, 25, WordRole.ACCOUNT) for word in scan.near(noun, 100, WordRole.CONFIRM, WordRole.VERIFY)):
        return _Points.FAIR
    if scan.between(noun.start - _REACH, noun.start, WordRole.OTHER) or scan.beside(noun, 80, WordRole.OTHER):
        return None
    if scan.between(noun.end, noun.end + 150, WordRole.OTHER):
        return _Points.WEAK
    supported = scan.near(noun, _REACH, WordRole.SECRECY, WordRole.NOT_YOU, WordRole.ENTER, *_PURPOSES)
    return _Points.FAIR if supported else _Points.WEAK


def _words_apart(scan: Scan, noun: Word, *roles: WordRole) -> int:
    """The spaces between the noun and the nearest such word of its phrase."""
    gaps = (scan.prose[min(noun.end, w.end) : max(noun.start, w.start)] for w in scan.near(noun, 32, *roles))
    return min((len(f"x{gap}x".split()) - 1 for gap in gaps if _is_phrase(gap)), default=99)


def _is_phrase(gap: str) -> bool:
    return len(gap) <= 20 and not pattern(r"[\d:,.!?|。、]|\n(?!\Z|[a-z])|\n\n").search(gap)


def _shape_points(value: re.Match[str]) -> _Points | None:
    text = value[0]
    if value["cells"]:
        return _Points.STRONG if any(map(str.isdigit, text)) else _Points.WEAK
    if value["digits"]:
        groups = [len(group) for group in pattern(r"\d+").findall(text)]
        if pattern(r"(?:19|20)\d\d(?:\D(?:19|20)\d\d)?|\d+000").fullmatch(text):
            return _Points.WEAK
        if 6 <= groups[0] <= 8 or groups in ([3, 3], [2, 2, 2]):
            return _Points.STRONG
        return _Points.FAIR if set(groups) in ({4}, {5}, {9}, {10}) or groups == [3, 3, 3] else None
    if not 4 <= len(text) <= 48 or pattern(r"\d+-?[a-z]{2,}|\d+[hms]").fullmatch(text):
        return None
    # Promo codes and the names of products are a word, or a word and a number.
    return _Points.WEAK if pattern(r"[A-Za-z-]+|[A-Za-z]{4,}-?\d{1,4}").fullmatch(text) else _Points.FAIR


def _is_tied(scan: Scan, noun: Word, value: re.Match[str], points: _Points, shape: _Points) -> bool:
    start, end = min(noun.end, value.end()), max(noun.start, value.start())
    if end - start > _REACH or value.start() <= noun.start < value.end():
        return False
    gap, follows = scan.prose[start:end], noun.start < value.start()
    alone, introduced = _is_alone(scan, value), _is_introduced(scan, value)
    close = len(gap) <= 140 and scan.one_sentence(start, end - 1)
    if _is_labelled(scan, value) and not (close and (introduced or gap == " #") and shape is _Points.STRONG):
        return False
    if follows:
        given = close and (introduced or not pattern(r"\w\w").search(gap))
    else:
        given = close and len(gap) <= 50 and pattern(rf"\W*(?:{_IS}|as\b|als\b|[-–—]|آ)").match(gap) is not None
    if shape is _Points.WEAK:
        ends = pattern(r"[*\"'`”」】\])]*(?:[.。]|[ \t]*(?:\n|\Z))").match(scan.prose, value.end())
        offered = (given and (introduced or not follows)) or (alone and follows and (introduced or len(gap) <= 12))
        return points is _Points.STRONG and offered and (ends is not None or value["digits"] is not None)
    if given or alone:
        # "Your code is 4821" needs nothing more.
        return points + shape + 2 >= _ENOUGH - (2 if value["digits"] and given else 1)
    return (close or introduced) and points + shape + 1 >= _ENOUGH - close * (shape is _Points.STRONG)


def _is_entered(scan: Scan, value: re.Match[str], shape: _Points) -> bool:
    """For a text with no word for a code, such as "Enter 482913 to sign in"."""
    word = Word(*value.span(), WordRole.CODE)
    if shape is not _Points.STRONG or scan.between(word.start - 100, word.start, WordRole.OTHER):
        return False
    if _is_alone(scan, value):
        actions = scan.between(word.start - 2 * _REACH, word.end + 150, *_ACTIONS)
        asked = any(
            action.role is not WordRole.CONFIRM or scan.beside(action, 25, WordRole.ACCOUNT) for action in actions
        )
    elif scan.beside(word, 12, WordRole.ENTER):
        asked = scan.beside(word, 70, *_ACTIONS)
    else:
        asked = _is_introduced(scan, value) and scan.beside(word, 70, WordRole.LOGIN, WordRole.VERIFY)
    return asked and not _is_labelled(scan, value)


def _is_alone(scan: Scan, value: re.Match[str]) -> bool:
    before = pattern(r"\n(?:\d\d?[.)] )?[^\w\n]*\Z").search(scan.prose, max(value.start() - 8, 0), value.start())
    return bool(before and pattern(r"[^\w\n]{0,8}(?:\n|\Z)").match(scan.prose, value.end()))


def _is_introduced(scan: Scan, value: re.Match[str]) -> bool:
    return pattern(_INTRODUCTION).search(scan.prose, max(value.start() - 16, 0), value.start()) is not None


def _is_labelled(scan: Scan, value: re.Match[str]) -> bool:
    for label in scan.between(value.start() - 24, value.start(), WordRole.LABEL, WordRole.OTHER):
        gap = scan.prose[label.end : value.start()]
        # On the line above, only a heading is a label: "Order number", but not "Verify your phone number".
        heading = "\n" in scan.prose[max(label.start - 14, 0) : label.start]
        if pattern(r"[^\W\d]{0,4}\.?[ :]*|\w{0,4} is ").fullmatch(gap) or (heading and not gap.strip(" :\n")):
            return True
    return scan.prose[value.start() - 1] == "#"


def _password(scan: Scan, noun: Word, points: _Points) -> str | None:
    filler = 60 if points is _Points.STRONG else 4
    lead = rf"\s?:|\s?{_IS}(?![a-z]) ?:?|(?=\n\n?\S{{6,64}}(?:\n|\Z))"
    match = pattern(rf"[^\n:.]{{0,{filler}}}?(?:{lead})\s{{0,4}}([!-~]{{6,64}})(?![!-~])").match(scan.prose, noun.end)
    if not match or scan.prose.startswith(LINK, match.end()):
        return None
    value = match[1].rstrip(".,").strip("\"'`*()")
    if pattern(r"\W*|.+@.+\.[a-z]+|[\d/.-]+[/.-]\d+|\d+-[a-z]+").fullmatch(value):
        return None
    if pattern(r"\d|[a-z][A-Z]|\w[!#$%&*+@^_]\w").search(value):
        return value
    whole_line = ":" in match[0] and scan.prose[match.end() : match.end() + 1] in ("", "\n")
    return value if points is _Points.STRONG and whole_line else None
