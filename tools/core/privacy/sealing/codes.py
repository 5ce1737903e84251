"""Finding login codes and passwords: a word for a code, tied to a value shaped like one.

The word, the tie and the shape each earn points, so a weak one needs the others to be strong.
"""

import re
from bisect import bisect_left
from collections.abc import Iterator
from enum import IntEnum
from typing import NamedTuple

from tools.core.privacy.sealing.scan import LINK, Scan, Word, pattern
from tools.core.privacy.sealing.words import WordRole

_REACH = 300
_ENOUGH = 5
_ACTIONS = (WordRole.LOGIN, WordRole.VERIFY, WordRole.CONFIRM)
_PURPOSES = (WordRole.LOGIN, WordRole.VERIFY, WordRole.RESET, WordRole.ONE_TIME, WordRole.SECURITY)
# Korean is matched in its decomposed form.
IS = (
    r"(?:\b(?:is|ist|lautet|est|es|e|je|to|ar|er|on|adalah|la|это|هو|הוא)\b"
    r"|है|คือ|是|为|為|は|[\u1102\u110b]\u1173\u11ab)"
)
_INTRODUCTION = rf"(?:[:=]|\s[-–—]|{IS})[-\s*\"'`“「【\[(]*\Z"
VALUE = r"""(?x)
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


class _Tie(NamedTuple):
    """How a value stands to a word for a code."""

    # The text between the two.
    gap: str
    # The value comes after the word.
    follows: bool
    # They are in one sentence.
    close: bool
    # The value comes after a colon, a dash or "is".
    introduced: bool
    # The value has a line to itself.
    alone: bool
    # The sentence says that the one is the other.
    given: bool


class Code(NamedTuple):
    value: str
    # Where it stands in the prose.
    start: int
    # The text calls it a login's code and hands it over. Otherwise it may be some other thing's.
    sure: bool


def codes(scan: Scan) -> Iterator[Code]:
    nouns = []
    for noun in scan.all(WordRole.CODE, WordRole.OTP, WordRole.PASSWORD):
        points = _noun_points(scan, noun)
        if points is None:
            continue
        is_password = noun.role is WordRole.PASSWORD
        if is_password and (password := _password(scan, noun, points)):
            yield Code(password, noun.end, sure=points is _Points.STRONG)
        # A password is mentioned in passing too often to claim the numbers around it.
        if not is_password or points is _Points.STRONG:
            nouns.append((noun, points))
    yield from _tied_values(scan, nouns)


def _tied_values(scan: Scan, nouns: list[tuple[Word, _Points]]) -> Iterator[Code]:
    starts = [noun.start for noun, _ in nouns]
    for value in _values(scan, sorted(starts + [word.start for word in scan.all(*_ACTIONS)])):
        shape = _shape_points(value)
        if shape is None:
            continue
        place = bisect_left(starts, value.start())
        nearest = nouns[max(place - 3, 0) : place + 2]
        tied = [(noun, points) for noun, points in nearest if _is_tied(scan, noun, value, points, shape)]
        if tied or _is_entered(scan, value, shape):
            yield Code(value[0], value.start(), any(_is_sure(scan, noun, value, points) for noun, points in tied))


def _is_sure(scan: Scan, noun: Word, value: re.Match[str], points: _Points) -> bool:
    tie = _tie(scan, noun, value)
    if tie is None or not (tie.given or tie.alone):
        return False
    if _is_pressing(scan, noun):
        return points is _Points.STRONG or not scan.near(noun, _REACH, WordRole.OTHER)
    return points is _Points.STRONG and not scan.near(noun, 100, WordRole.OTHER)


def _values(scan: Scan, places: list[int]) -> Iterator[re.Match[str]]:
    stretches: list[list[int]] = []
    for place in places:
        if stretches and place - _REACH <= stretches[-1][1]:
            stretches[-1][1] = place + 2 * _REACH + 100
        else:
            stretches.append([max(place - _REACH, 0), place + 2 * _REACH + 100])
    for start, end in stretches:
        yield from pattern(VALUE).finditer(scan.prose, start, end)


def _noun_points(scan: Scan, noun: Word) -> _Points | None:
    """How surely it is a login's code that is meant, or None if it is some other thing's."""
    if noun.role is WordRole.OTP:
        return _Points.STRONG
    purposes = (WordRole.ONE_TIME, WordRole.VERIFY) if noun.role is WordRole.PASSWORD else _PURPOSES
    to_other_thing = _words_apart(scan, noun, WordRole.OTHER)
    if _words_apart(scan, noun, *purposes) <= min(to_other_thing, 2):
        return _Points.STRONG
    pressing = _is_pressing(scan, noun)
    if to_other_thing == 0 or (to_other_thing == 1 and not pressing):
        return None
    if pressing or _speaks_of_a_login(scan, noun):
        return _Points.FAIR
    return _points_by_surroundings(scan, noun)


def _is_pressing(scan: Scan, noun: Word) -> bool:
    """The text says what to do if it was not asked for, or that it expires in minutes."""
    if scan.near(noun, _REACH, WordRole.UNASKED):
        return True
    return any(scan.beside(word, 40, WordRole.EXPIRY) for word in scan.near(noun, _REACH, WordRole.MINUTES))


def _speaks_of_a_login(scan: Scan, noun: Word) -> bool:
    if scan.beside(noun, 80, WordRole.LOGIN, WordRole.VERIFY, WordRole.RESET):
        return True
    confirmations = scan.near(noun, 100, WordRole.CONFIRM, WordRole.VERIFY)
    return any(scan.beside(word, 25, WordRole.ACCOUNT) for word in confirmations)


def _points_by_surroundings(scan: Scan, noun: Word) -> _Points | None:
    if scan.between(noun.start - _REACH, noun.start, WordRole.OTHER) or scan.beside(noun, 80, WordRole.OTHER):
        return None
    if scan.between(noun.end, noun.end + 150, WordRole.OTHER):
        return _Points.WEAK
    if scan.near(noun, _REACH, WordRole.SECRECY, WordRole.NOT_YOU, WordRole.ENTER, *_PURPOSES):
        return _Points.FAIR
    return _Points.WEAK


def _words_apart(scan: Scan, noun: Word, *roles: WordRole) -> int:
    """The spaces between the noun and the nearest such word of its phrase."""
    gaps = (scan.prose[min(noun.end, w.end) : max(noun.start, w.start)] for w in scan.near(noun, 32, *roles))
    return min((len(f"x{gap}x".split()) - 1 for gap in gaps if _is_phrase(gap)), default=99)


def _is_phrase(gap: str) -> bool:
    return len(gap) <= 20 and not pattern(r"[\d:,.!?|。、]|\n(?!\Z|[a-z])|\n\n").search(gap)


def _shape_points(value: re.Match[str]) -> _Points | None:
    text = value[0]
    if value["cells"]:
        if any(map(str.isdigit, text)):
            return _Points.STRONG
        return _Points.WEAK
    if value["digits"]:
        return _number_points(text)
    if not 4 <= len(text) <= 48 or pattern(r"\d+-?[a-z]{2,}|\d+[hms]").fullmatch(text):
        return None
    # Promo codes and the names of products are a word, or a word and a number.
    if pattern(r"[A-Za-z-]+|[A-Za-z]{4,}-?\d{1,4}").fullmatch(text):
        return _Points.WEAK
    return _Points.FAIR


def _number_points(text: str) -> _Points | None:
    is_year_or_round = pattern(r"(?:19|20)\d\d(?:\D(?:19|20)\d\d)?|\d+000").fullmatch(text)
    if is_year_or_round:
        return _Points.WEAK
    groups = [len(group) for group in pattern(r"\d+").findall(text)]
    if 6 <= groups[0] <= 8 or groups in ([3, 3], [2, 2, 2]):
        return _Points.STRONG
    if set(groups) in ({4}, {5}, {9}, {10}) or groups == [3, 3, 3]:
        return _Points.FAIR
    return None


def _is_tied(scan: Scan, noun: Word, value: re.Match[str], points: _Points, shape: _Points) -> bool:
    """Whether the value is the code that the noun speaks of."""
    tie = _tie(scan, noun, value)
    if tie is None:
        return False
    if is_labelled(scan, value) and not _outweighs_a_label(tie, shape):
        return False
    if shape is _Points.WEAK:
        return points is _Points.STRONG and _is_handed_over(scan, value, tie)
    return points + shape + _tie_points(tie, value, shape) >= _ENOUGH


def _tie(scan: Scan, noun: Word, value: re.Match[str]) -> _Tie | None:
    start = min(noun.end, value.end())
    end = max(noun.start, value.start())
    if end - start > _REACH or value.start() <= noun.start < value.end():
        return None
    gap = scan.prose[start:end]
    follows = noun.start < value.start()
    introduced = is_introduced(scan, value)
    close = len(gap) <= 140 and scan.one_sentence(start, end - 1)
    if follows:
        linked = introduced or not pattern(r"\w\w").search(gap)
    else:
        linked = len(gap) <= 50 and pattern(rf"\W*(?:{IS}|as\b|als\b|[-–—]|آ)").match(gap) is not None
    return _Tie(gap, follows, close, introduced, alone=is_alone(scan, value), given=close and linked)


def _outweighs_a_label(tie: _Tie, shape: _Points) -> bool:
    return shape is _Points.STRONG and tie.close and (tie.introduced or tie.gap == " #")


def _is_handed_over(scan: Scan, value: re.Match[str], tie: _Tie) -> bool:
    """A value of a weak shape counts only where the text plainly presents it, and stops after it."""
    ends_a_sentence = pattern(r"[*\"'`”」】\])]*(?:[.。]|[ \t]*(?:\n|\Z))").match(scan.prose, value.end())
    if not ends_a_sentence and value["digits"] is None:
        return False
    if tie.given and (tie.introduced or not tie.follows):
        return True
    return tie.alone and tie.follows and (tie.introduced or len(tie.gap) <= 12)


def _tie_points(tie: _Tie, value: re.Match[str], shape: _Points) -> int:
    if tie.given and value["digits"]:
        return 4  # "Your code is 4821" needs nothing more.
    if tie.given or tie.alone:
        return 3
    if tie.close and shape is _Points.STRONG:
        return 2
    if tie.close or tie.introduced:
        return 1
    return 0


def _is_entered(scan: Scan, value: re.Match[str], shape: _Points) -> bool:
    """For a text with no word for a code, such as "Enter 482913 to sign in"."""
    word = Word(*value.span(), WordRole.CODE)
    if shape is not _Points.STRONG or scan.between(word.start - 100, word.start, WordRole.OTHER):
        return False
    if is_alone(scan, value):
        actions = scan.between(word.start - 2 * _REACH, word.end + 150, *_ACTIONS)
        asked = any(
            action.role is not WordRole.CONFIRM or scan.beside(action, 25, WordRole.ACCOUNT) for action in actions
        )
    elif scan.beside(word, 12, WordRole.ENTER):
        asked = scan.beside(word, 70, *_ACTIONS)
    else:
        asked = is_introduced(scan, value) and scan.beside(word, 70, WordRole.LOGIN, WordRole.VERIFY)
    return asked and not is_labelled(scan, value)


def is_alone(scan: Scan, value: re.Match[str]) -> bool:
    before = pattern(r"\n(?:\d\d?[.)] )?[^\w\n]*\Z").search(scan.prose, max(value.start() - 8, 0), value.start())
    return bool(before and pattern(r"[^\w\n]{0,8}(?:\n|\Z)").match(scan.prose, value.end()))


def is_introduced(scan: Scan, value: re.Match[str]) -> bool:
    return pattern(_INTRODUCTION).search(scan.prose, max(value.start() - 16, 0), value.start()) is not None


def is_labelled(scan: Scan, value: re.Match[str]) -> bool:
    for label in scan.between(value.start() - 24, value.start(), WordRole.LABEL, WordRole.OTHER):
        gap = scan.prose[label.end : value.start()]
        # On the line above, only a heading is a label: "Order number", but not "Verify your phone number".
        heading = pattern(r"\n\D*\Z").search(scan.prose, max(label.start - 14, 0), label.start)
        if pattern(r"[^\W\d]{0,4}\.?[ :]*|\w{0,4} is ").fullmatch(gap) or (heading and not gap.strip(" :\n")):
            return True
    return scan.prose[value.start() - 1] == "#"


def _password(scan: Scan, noun: Word, points: _Points) -> str | None:
    filler = 60 if points is _Points.STRONG else 4
    lead = rf"\s?:|\s?{IS}(?![a-z]) ?:?|(?=\n\n?\S{{6,64}}(?:\n|\Z))"
    match = pattern(rf"[^\n:.]{{0,{filler}}}?(?:{lead})\s{{0,4}}([!-~]{{6,64}})(?![!-~])").match(scan.prose, noun.end)
    if not match or scan.prose.startswith(LINK, match.end()):
        return None
    value = match[1].rstrip(".,").strip("\"'`*()")
    if pattern(r"\W*|.+@.+\.[a-z]+|[\d/.-]+[/.-]\d+|\d+-[a-z]+").fullmatch(value):
        return None
    if pattern(r"\d|[a-z][A-Z]|\w[!#$%&*+@^_]\w").search(value):
        return value
    whole_line = ":" in match[0] and scan.prose[match.end() : match.end() + 1] in ("", "\n")
    if points is _Points.STRONG and whole_line:
        return value
    return None
