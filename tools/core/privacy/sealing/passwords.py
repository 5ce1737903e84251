"""Finding what may be a password: by how it is made, or by its place beside the word for one."""

import re
from collections.abc import Iterator

from tools.core.privacy.sealing.codes import IS, is_labelled
from tools.core.privacy.sealing.scan import LINK, Word, pattern
from tools.core.privacy.sealing.setting import OPENING, Setting, Source
from tools.core.privacy.sealing.words import WordRole

_REACH = 120
_RUN = r"(?<![!-~])[\"'`(\[*]{0,2}+([!-~]{6,80}?)[\"'`)\]*]{0,2}[.,;:]?(?![!-~])"
# An address, a file's name, a path, a date, a time, an amount, a placeholder, or a number with its unit.
_NO_PASSWORD = r".+@.+\.\w+|[\w.-]+\.[a-z]{2,4}\d?(?:/.*)?|.*[/:=].*/.*|[\d\W]+|\d+-?[A-Za-z-]+|[{<$].*|\w+:.*"
_CHANGE_OF_KIND = r"[a-z](?=[A-Z\d])|[A-Z](?=\d)|\d(?=[A-Za-z])"
_QUOTED = r"[^\n.\"“„«「]{0,40}?[\s:][\"“„«「'‘] ?([^\n\"“”»」'’]{4,60}?) ?[\"“”»」'’](?!\w)"
_A_BUTTONS_NAME = r"[A-Z][a-z]+(?: \w+)*\W?"
_USER = r"(?i)\b(?:user|benutzer|usuario|identifiant|utente)"
# As people shorten it, what a key is given with, and in an address.
_ABBREVIATED = r"(?i)\b(?:pwd?|pass|psw)(?: ?[:=] ?| )([!-~]{6,64})(?![!-~])"
_KEY = r"(?i)\b(?:key|token|secret)\b[^\n:.]{0,30}(?::| is)\s{1,2}([\w-]{16,200})(?![!-+/-~])"
_IN_AN_ADDRESS = r"[\w.-]{1,64}:([^@/]{4,100})@"
# After a colon, in the next cell, or on the next line.
_IN_A_FIELD = r"[^\n:.|]{0,30}?(?: ?[:|=]\s{0,3}|\t|\n\n?)([!-{}~]{4,40}(?: [a-z]{3,12}){0,7}) ?(?:\||\n|\Z)"
# One long word, or the few that end the sentence.
_SAID = (
    rf"[^\n:.]{{0,50}}?(?:{IS}|\bto| [-–—]) "
    r"([A-Za-z]{10,40}\b|[A-Za-z-]{3,40}(?: [a-z]{3,12}){0,5}(?=[.,;]|\n|\Z))"
)


def passwords(setting: Setting) -> Iterator[str]:
    if setting.source is Source.BULK and not setting.is_short:
        return
    links = setting.scan.links
    yield from (found[1] for link in links if (found := pattern(_IN_AN_ADDRESS).match(link)))
    names_a_user = pattern(_USER).search(setting.opening)
    if setting.is_a_meeting and not (names_a_user or setting.has(WordRole.LOGIN)):
        return
    if names_a_user:
        yield from filter(_is_made_up, pattern(_ABBREVIATED).findall(setting.scan.prose, 0, OPENING))
    if not setting.is_ordinary:
        yield from filter(_is_made_up, pattern(_KEY).findall(setting.scan.prose, 0, OPENING))
    nouns = [noun for noun in setting.scan.between(0, 2 * OPENING, WordRole.PASSWORD) if _is_a_logins(setting, noun)]
    for noun in nouns:
        yield from _handed_over(setting, noun)
        yield from _in_its_column(setting, noun)
    if setting.source is Source.FILE:
        return
    for run in pattern(_RUN).finditer(setting.scan.prose, 0, 2 * OPENING):
        if _is_made_up(run[1]) and _is_offered(setting, run, nouns):
            yield run[1]


def _is_a_logins(setting: Setting, noun: Word) -> bool:
    """Networks, doors and files have passwords too, and the owner needs those."""
    scan = setting.scan
    if scan.near(noun, 20, WordRole.ONE_TIME) or not scan.between(noun.start - _REACH, noun.end + 20, WordRole.OTHER):
        return True
    has_a_user = pattern(_USER).search(scan.prose, max(noun.start - _REACH, 0), noun.start)
    has_an_account = has_a_user or scan.near(noun, _REACH, WordRole.LOGIN, WordRole.ACCOUNT)
    return bool(has_an_account) and not scan.beside(noun, 20, WordRole.OTHER)


def _is_made_up(text: str) -> bool:
    """It mixes letters with digits or signs, or strings words together."""
    if pattern(_NO_PASSWORD).fullmatch(text):
        return False
    return bool(pattern(r"\d|\w[!#$%&*@^]\w|[a-z][A-Z].*[a-z][A-Z]|\A\w{3,}(?:[-_.]\w{3,}){2,}\Z").search(text))


def _is_random(text: str) -> bool:
    """References are written in one case."""
    has_both_cases = text not in (text.lower(), text.upper())
    changes = len(pattern(_CHANGE_OF_KIND).findall(text)) + 2 * bool(pattern(r"[!#$%&*@^]").search(text))
    return has_both_cases and len(text) >= 8 and changes >= 3 and any(map(str.isdigit, text))


def _is_offered(setting: Setting, run: re.Match[str], nouns: list[Word]) -> bool:
    scan = setting.scan
    start, end = run.span(1)
    is_part_of_a_link = LINK in (scan.prose[run.start() - 1], scan.prose[run.end() : run.end() + 1])
    if is_part_of_a_link or is_labelled(scan, run):
        return False
    is_explained = setting.is_ordinary_at(start - 60, start)
    if _is_random(run[1]) and not is_explained:
        return setting.is_automatic or setting.speaks_of_a_login
    if setting.has(WordRole.NOTICE) and not setting.has(WordRole.ONE_TIME, WordRole.ENTER):
        return False
    words = [noun for noun in nouns if start - _REACH <= noun.start < end + 40]
    if not (is_explained or run[1].isupper()):
        words += scan.between(start - 60, end + 30, WordRole.LOGIN, WordRole.RESET)
    return any(scan.one_sentence(min(word.end, end), max(word.start, start) - 1) for word in words)


def _handed_over(setting: Setting, noun: Word) -> Iterator[str]:
    """Plain words count only in quotes, as a field's value, or as what a new password is said to be."""
    scan = setting.scan
    quoted = pattern(_QUOTED).match(scan.prose, noun.end)
    if quoted and quoted[1].isascii() and not pattern(_A_BUTTONS_NAME).fullmatch(quoted[1]):
        yield quoted[1]
    field = pattern(_IN_A_FIELD).match(scan.prose, noun.end)
    if field and _fills_a_field(setting, field):
        yield field[1]
    said = pattern(_SAID).match(scan.prose, noun.end)
    if said and _is_no_prose(said[1]) and not scan.between(*said.span(1), WordRole.EXPIRY):
        is_new = scan.beside(noun, 20, WordRole.ONE_TIME, WordRole.CHOOSE, WordRole.RESET)
        is_one_long_word = len(said[1].split()[0]) >= 10 and " to " not in said[0]
        if is_one_long_word or (is_new and len(said[1]) >= 7):
            yield said[1]


def _fills_a_field(setting: Setting, field: re.Match[str]) -> bool:
    value = field[1]
    lead = setting.scan.prose[field.start() : field.start(1)]
    if value.isdigit():
        return len(lead) <= 4
    if pattern(_NO_PASSWORD).fullmatch(value) or value.endswith((",", ".", ":")):
        return False
    if _is_made_up(value) and " " not in value:
        return True
    is_marked = bool(pattern(r"[:|=\t]").search(lead))
    return _is_no_prose(value) and (is_marked or (not lead.strip() and value.islower()))


def _is_no_prose(text: str) -> bool:
    """One word that is no English participle, or three and more with none of the small words that join a sentence."""
    words = text.split()
    if len(words) == 1:
        return len(text) >= 6 and not pattern(r"[a-z]{2,10}(?:ed|ing|ly)").fullmatch(text)
    return len(words) >= 3 and text.islower() and not pattern(r"\b(?:the|you|your|and|for|not|was|has)\b").search(text)


def _in_its_column(setting: Setting, noun: Word) -> Iterator[str]:
    """The cells below a table's heading."""
    prose = setting.scan.prose
    start = prose.rfind("\n", 0, noun.start) + 1
    heading, *rows = prose[start : noun.end + OPENING].split("\n")
    if "|" not in heading or pattern(r"\d").search(heading):
        return
    column = prose.count("|", start, noun.start)
    # With two cells, a word in the first is a row's label.
    if column == 0 and heading.count("|") == 1:
        return
    for row in filter(None, rows):
        if row.count("|") != heading.count("|"):
            return
        cell = row.split("|")[column].strip()
        if len(cell) >= 4 and cell.isascii() and any(map(str.isalnum, cell)):
            yield cell
