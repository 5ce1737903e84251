"""Finding what may be a code by its shape and its place, in any language.

The shape, the place and the setting each earn points, and talk of an order or a booking takes some away.
"""

import re
from collections.abc import Iterator

from tools.core.privacy.sealing.codes import VALUE, is_alone, is_introduced, is_labelled
from tools.core.privacy.sealing.scan import pattern
from tools.core.privacy.sealing.setting import OPENING, Setting, Source
from tools.core.privacy.sealing.words import WordRole

_ENOUGH = 4
# What fills a line, or the rest of one after a colon: one run of characters, a row of groups, or a few plain words.
_SET_APART = r"""(?mx)
    (?: ^(?:\d\d?[.)][ ])? | :[ ]? ) [*\["' ]{0,4}
    ( [!-~]{5,200}? | [A-Za-z\d]{3,10} (?: [ |-]{1,5} [A-Za-z\d]{3,10} ){1,11} )
    [*\]"'. ]{0,8} $
"""
# A word that a sentence hands over, or one that has both digits and signs in it.
_IN_A_SENTENCE = r"(?<![!-~])(?:[a-z]{6,12}(?=\.?\s)|(?=[!-~]*\d)\w+[!#$%&*@^]\w[!-~]*?(?=[.,]?(?:\s|\Z)))"
# Without one of these, a text has no value that `VALUE` would match and that could earn enough.
_ANY_VALUE = r"\d(?:[\d A-Za-z|\n-]{0,3}\d|[A-Z]|[a-z]{3})|[A-Za-z]\d|[A-Z]{3}|-[a-z]{3,8}-"
_NO_CODE = r"""(?x)
    .*@.*\.\w+ | [\w.-]+\.[a-z]{2,}(?:/.*)? | (?:www\.|\+|\#|/|<).* | \W* | [a-z]+:? | .*[,:;] | \(.*\)
  | (?:19|20)\d\d(?:\D(?:19|20)\d\d)? | \d+000 | \d{1,4}(?:[./:,-]\d{1,2}){1,2}(?:[./-]\d{4})?
  | \d+(?:[.,:/]\d+)+\w{0,3} | \d+(?:-[a-z]+|[a-z]{1,4}) | [$]\d.* | \d+%
"""
UNSAYABLE = r"(?i:[b-df-hj-np-tv-xz]{5}|q[^u]|\A[^aeiouy]{4}|[jvxzw][b-df-hj-np-tv-xz]{2})"


def lone_tokens(setting: Setting) -> Iterator[str]:
    if setting.source is Source.FILE and not setting.speaks_of_a_login:
        return
    if setting.source is Source.BULK and not setting.is_short:
        return
    prose = setting.scan.prose
    end = prose.find("\n", OPENING, 2 * OPENING)
    if end < 0:
        end = 2 * OPENING
    for line in pattern(_SET_APART).finditer(prose, 0, end):
        value = pattern(r".+").match(prose, *line.span(1))
        if value and _is_suspect(setting, value):
            yield value[0]
    if pattern(_ANY_VALUE).search(prose, 0, end):
        yield from (value[0] for value in pattern(VALUE).finditer(prose, 0, end) if _is_suspect(setting, value))
    if setting.is_automatic:
        for noun in setting.nouns:
            for value in pattern(_IN_A_SENTENCE).finditer(prose, noun.end, noun.end + 60):
                is_a_word = value[0].isalpha() and not (is_introduced(setting.scan, value) and _shape_points(value[0]))
                if not is_a_word and _is_suspect(setting, value):
                    yield value[0]


def _is_suspect(setting: Setting, value: re.Match[str]) -> bool:
    shape = _shape_points(value[0])
    if shape is None or _is_explained(setting, value):
        return False
    place = _place_points(setting, value)
    if place == 0 and shape < 2 and not _is_named(setting, value):
        # Postal codes, extensions and the names of products look like this.
        is_bare_number = value[0].isdigit() and setting.is_foreign and setting.is_automatic
        if not (is_bare_number and setting.has(WordRole.MINUTES) and not setting.is_ordinary):
            return False
    has_noun = any(value.start() - 250 <= noun.start < value.end() + 100 for noun in setting.nouns)
    if shape == 0:
        return _is_handed_over(setting, value, has_noun)
    return shape + place + has_noun + _setting_points(setting, value) >= _ENOUGH


def _shape_points(text: str) -> int | None:
    """2 for the usual shapes of a code, 1 for what could be one, and 0 for what could as well be a word."""
    if pattern(_NO_CODE).fullmatch(text) and not pattern(r"[a-z]{6,}|\d\d-\d\d-\d\d").fullmatch(text):
        return None
    if pattern(r"(?:[A-Z]{1,2}-)?(?:\d{6}|\d{3}\W\d{3}|\d\d \d\d \d\d)|[\dA-Z](?:[\s|-]+\d){3,7}").fullmatch(text):
        return 2
    if len(groups := pattern(r"[ |-]+").split(text)) > 1 and " " in text and len(text) > 11:
        return _row_points(groups)
    if pattern(r"[\d\W]+").fullmatch(text):
        if pattern(r"\d{4,9}|\d{4}\W\d{4}|\d{3}\W\d{3}\W\d{3}|\d\d-\d\d-\d\d").fullmatch(text):
            return 1
        return None
    return _word_points(text)


def _row_points(groups: list[str]) -> int | None:
    """Backup codes come in groups of one length, and a pass phrase in small letters."""
    joined = "".join(groups)
    has_a_label = any(map(str.isdigit, groups)) and any(map(str.isalpha, groups))
    if has_a_label or any(pattern("[A-Z][a-z]+").fullmatch(group) for group in groups):
        return None
    if len(set(map(len, groups))) == 1 and pattern(rf"\d|{UNSAYABLE}").search(joined):
        return 1
    if len(groups) > 2 and joined.isalpha() and joined.islower():
        return 0
    return None


def _word_points(text: str) -> int | None:
    if len(text) < 5 or not text.isascii() or (" " in text and not text.isupper()):
        return None
    if pattern(r"[A-Z\d]{3,5}(?:-[A-Z\d]{3,5})+").fullmatch(text) and pattern(UNSAYABLE).search(text):
        return 2
    is_mixed = pattern(r"\d|[a-z][A-Z]{2}|[a-z][A-Z].*[a-z][A-Z]|\w[!#$%&*+@^]\w").search(text)
    if is_mixed or pattern(r"[a-z]{3,9}(?:-[a-z]{3,9}){2,}").fullmatch(text):
        return 1
    if pattern(r"[A-Z][a-z]+(?:\W\w+)*\W*").fullmatch(text):
        return None
    if pattern(UNSAYABLE).search(text):
        return 1
    return 0


def _place_points(setting: Setting, value: re.Match[str]) -> int:
    if is_alone(setting.scan, value):
        return 2
    return int(is_introduced(setting.scan, value))


def _setting_points(setting: Setting, value: re.Match[str]) -> int:
    points = setting.speaks_of_a_login + 2 * setting.is_pressing + setting.has(WordRole.SECRECY)
    if setting.is_automatic:
        points += 1
    if setting.is_automatic and setting.is_foreign and not setting.is_headed_as_ordinary:
        points += 1 + setting.has(WordRole.MINUTES)
    if setting.is_ordinary_before(*value.span()):
        points -= 3
    elif setting.is_ordinary:
        points -= 1
    if setting.has(WordRole.NOTICE):
        points -= 1
    if not setting.is_short or setting.source is Source.FILE:
        points -= 1
    return points


def _is_named(setting: Setting, value: re.Match[str]) -> bool:
    """A word for a code, or for typing one in, stands close by in its sentence."""
    scan = setting.scan
    start = value.start() - 50
    end = value.end() + 30
    words = scan.between(start, end, WordRole.ENTER) + [noun for noun in setting.nouns if start <= noun.start < end]
    return any(scan.one_sentence(min(word.end, value.end()), max(word.start, value.start())) for word in words)


def _is_handed_over(setting: Setting, value: re.Match[str], has_noun: bool) -> bool:
    """What could be a word or a heading counts only where the text presents it as a code."""
    scan = setting.scan
    alone = is_alone(scan, value)
    introduced = is_introduced(scan, value)
    if value.start() <= 1 or not (alone or introduced) or setting.source is Source.FILE:
        return False
    if " " in value[0] and value[0].islower():
        return alone and introduced and setting.speaks_of_a_login and (has_noun or setting.is_pressing)
    if scan.between(value.start(), value.end(), *WordRole):
        return False
    if has_noun and (setting.is_pressing or (setting.speaks_of_a_login and not setting.is_ordinary)):
        return alone or _is_named(setting, value)
    is_unexplained = setting.is_automatic and setting.is_foreign and not setting.is_ordinary
    return alone and is_unexplained and (has_noun or value[0].isupper())


def _is_explained(setting: Setting, value: re.Match[str]) -> bool:
    """The words before it say what else it is."""
    scan = setting.scan
    start = value.start()
    if scan.between(start - 24, start, WordRole.SECURITY, WordRole.VERIFY, WordRole.LOGIN, WordRole.ONE_TIME):
        return False
    line = scan.prose.rfind("\n", 0, start)
    is_in_its_heading = setting.is_headed_as_ordinary and value[0] in setting.heading
    if (is_in_its_heading or setting.is_ordinary_at(max(line, start - 30), start)) and not setting.is_pressing:
        return True
    # In many languages a code is "this number".
    is_presented = is_introduced(scan, value) and setting.speaks_of_a_login and not setting.is_ordinary
    return is_labelled(scan, value) and not (is_presented and value[0].isdigit() and len(value[0]) == 6)
