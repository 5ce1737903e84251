"""The rules' answer on a text: sure that it holds a login secret, unsure, or clear."""

from dataclasses import dataclass

from tools.core.privacy.sealing.blanks import holds_any
from tools.core.privacy.sealing.codes import Code, codes
from tools.core.privacy.sealing.links import asked_for, self_declared
from tools.core.privacy.sealing.lone_tokens import lone_tokens
from tools.core.privacy.sealing.passwords import passwords
from tools.core.privacy.sealing.scan import Scan, pattern
from tools.core.privacy.sealing.sentences import codes_in_sentences, others_like
from tools.core.privacy.sealing.setting import Setting, Source
from tools.core.privacy.sealing.token_links import is_about_code, is_harmless, links_in, token_links, tokens_of
from tools.core.privacy.sealing.words import WordRole

# A text with more suspect values, or a longer one, is not blanked, but counts as sure.
MOST_SUSPECTS = 100
LONGEST_SUSPECT = 4000


@dataclass(frozen=True)
class Assessment:
    """With neither field set, the text is clear."""

    sure: bool = False
    # The values that may be secrets, where the rules are unsure.
    suspects: tuple[str, ...] = ()

    def joined(self, other: "Assessment") -> "Assessment":
        if self.sure or other.sure:
            return Assessment(sure=True)
        return Assessment(suspects=tuple(dict.fromkeys((*self.suspects, *other.suspects))))

    def seals(self, *, has_checker: bool) -> bool:
        """With no model to judge the rest, unsure means sealed."""
        return self.sure or (bool(self.suspects) and not has_checker)


def assess(text: str, source: Source) -> Assessment:
    scan = Scan(text)
    setting = Setting(scan, source)
    named = list(codes(scan))
    declared = list(self_declared(scan.links))
    asked = list(asked_for(scan))
    if any(_is_sure(setting, code) for code in named) or _has_sure_link(setting, declared, asked):
        return Assessment(sure=True)

    suspects = [code.value for code in named if not _is_for_something_else(setting, code)]
    suspects += [*lone_tokens(setting), *codes_in_sentences(setting), *passwords(setting)]
    suspects += list(others_like(setting, suspects))
    links = [*declared, *(link for link in asked if _may_be_meant(setting, link))]
    links += token_links(setting, text)
    if links and setting.is_short:
        # Which of several opaque links is the button cannot be told.
        links += [link for link, _ in links_in(text) if not is_harmless(link)]
    suspects += [token for link in dict.fromkeys(links) for token in tokens_of(link)]
    distinct = tuple(dict.fromkeys(suspects))
    if len(distinct) > MOST_SUSPECTS or not all(_can_be_blanked(value, text) for value in distinct):
        return Assessment(sure=True)
    return Assessment(suspects=distinct)


def _can_be_blanked(value: str, text: str) -> bool:
    """A value is found in the text made plain, and that may spell it otherwise."""
    return len(value) <= LONGEST_SUSPECT and (value in text or holds_any(text, [value]))


def _is_sure(setting: Setting, code: Code) -> bool:
    """Offers and bookings have one-time and security codes too."""
    if not code.sure or _is_a_count(setting, code):
        return False
    if setting.is_pressing or setting.is_headed_as_a_login:
        return True
    return not (setting.is_headed_as_ordinary or setting.is_ordinary_at(code.start - 150, code.start + 100))


def _is_a_count(setting: Setting, code: Code) -> bool:
    """As in a report, where row after row ends in a number."""
    rows = pattern(r"(?m): \d+$").findall(setting.opening)
    return len(rows) > 2 and f": {code.value}" in rows and not setting.is_pressing


def _has_sure_link(setting: Setting, declared: list[str], asked: list[str]) -> bool:
    """Two signs must agree. A shop's or a newsletter's link may sign its reader in on the side."""
    if not (declared or asked):
        return False
    is_aside = setting.is_ordinary or setting.source is Source.BULK or setting.has(WordRole.NOTICE)
    if declared:
        return bool(asked) or setting.is_pressing or not is_aside
    is_its_subject = setting.is_short and (setting.is_headed_as_a_login or not is_aside)
    return is_its_subject and setting.is_pressing and not all(map(is_harmless, asked))


def _may_be_meant(setting: Setting, link: str) -> bool:
    """Whether the words of a login that stand near this link may be about it."""
    if is_about_code(link) or (setting.is_a_meeting and is_harmless(link)):
        return False
    return not is_harmless(link) or setting.is_pressing or (setting.is_automatic and setting.is_headed_as_a_login)


def _is_for_something_else(setting: Setting, code: Code) -> bool:
    """As a booking's "confirmation code" is, with no word of a login before it."""
    if setting.is_pressing or setting.is_headed_as_a_login or setting.has(WordRole.SECRECY, WordRole.NOT_YOU):
        return False
    if code.sure:
        return False
    if setting.speaks_of_a_login_at(code.start - 100, code.start):
        return False
    if setting.is_headed_as_ordinary:
        return True
    if setting.speaks_of_a_login_at(code.start, code.start + 50):
        return False
    return setting.is_ordinary_at(code.start - 200, code.start + 100)
