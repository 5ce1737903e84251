"""What the owner typed, with its words of time put into English, so that one grammar reads every language.

Words of a time that no grammar reads become English ones that it does not read either, and so are never passed over.
"""

import re
from collections.abc import Callable

from tools.core.text import typed
from tools.core.text.catalogues import ENGLISH, MONTHS, WEEKDAYS
from tools.core.text.i18n import current_language, ptr
from tools.core.text.typed import any_of, local_forms

# The typed text is flat and what is put in has capitals, so that nothing is replaced twice.
_SOME_TIME_OF_DAY = "EVENING"
_SOME_REPEAT = "EVERYDAY"
_SOME_OTHER_DAY = "NEXT WEEK"
_SOME_NUMBER = "TWO"
# It raises a doubt only where no day was given.
_PERHAPS_A_DAY = "TMRW"
_PLAIN_WORD = "_"

_WEEKDAY = "|".join(WEEKDAYS).upper()
_DATE = rf"\d\d? (?:{'|'.join(MONTHS).upper()})"
_NUMBER = rf"(?:\d|{_SOME_NUMBER})"
# A short weekday of some languages, with which many an English reminder begins.
_ENGLISH_WORDS = {"do"}
# An hour with no minutes is taken as it is written from this one on. An earlier one is as likely the afternoon's.
_FIRST_SURE_HOUR = 8


class Anglicised:
    def __init__(self, written: str) -> None:
        self.text = written
        self._written = written
        # For each position in `text`, that in what was written.
        self._origins = list(range(len(written) + 1))
        if current_language() is ENGLISH:
            return
        self.text = typed.flat(written)
        self._dates()
        self._clocks()
        self._openings()
        self._amounts()
        self._days()
        self._short_weekdays()
        self._prepositions()

    def written(self, start: int, end: int) -> str:
        """The owner's own words for that stretch of `text`."""
        return self._written[self._origins[start] : self._origins[end]]

    def _replace(self, pattern: str, new: str | Callable[[re.Match[str]], str]) -> None:
        """Where the pattern has a group `word`, only that is replaced."""
        for found in reversed(list(re.finditer(pattern, self.text))):
            start, end = found.span("word" if "word" in found.re.groupindex else 0)
            words = new if isinstance(new, str) else new(found)
            if words != self.text[start:end]:
                self.text = self.text[:start] + words + self.text[end:]
                self._origins[start:end] = [self._origins[start]] * len(words)

    def _dates(self) -> None:
        """A month counts only after its day, since it may also be someone's name."""
        self._replace(r"(?<![\d:.])(?P<day>\d\d?)\.(?P<month>0?[1-9]|1[0-2])\.(?P<year>\d{4})?(?!\d)", _date_in_figures)
        # Translators: typed between a day's number and its month. Leave the English if nothing stands there.
        of = _local(ptr("typed", "of"))
        for month, names in zip(MONTHS, typed.month_names(), strict=True):
            self._replace(rf"(?<![\d:.])\d\d?(?P<word>\.?\s*(?:{of}\s+)?{any_of(names)}\.?)", f" {month.upper()}")

    def _clocks(self) -> None:
        at = _local(typed.at())
        oclock = _local(typed.oclock())
        only_oclock = any_of(local_forms(typed.oclock()) - typed.forms(typed.hours()))
        clock = r"(?<![\d:.])(?P<hour>\d\d?)(?P<minutes>[:.]\d\d)?(?![\d:]|\.\d| [A-Z])"
        self._replace(rf"{at}\s+{clock}(?P<oclock>\s*{oclock})?", _clock)
        self._replace(rf"(?<!AT ){clock}(?P<oclock>\s*(?(minutes){oclock}|{only_oclock}))", _clock)

    def _openings(self) -> None:
        """These are read only at the very start. Further on, the lists of doubtful words take them."""
        # Translators: list the whole phrases, with commas between them.
        delays = {"1 HOUR": ptr("typed", "in an hour"), "30 MIN": ptr("typed", "in half an hour")}
        for delay, entry in delays.items():
            self._replace(rf"^{_local(entry)}(?!\s+{_numbers()})", delay)
        self._replace(rf"^{_local(ptr('typed', 'daily'))}", "EVERY DAY")
        self._replace(rf"^{_local(ptr('typed', 'the day after tomorrow'))}", "DAY AFTER TOMORROW")

    def _amounts(self) -> None:
        self._replace(_numbers(), _SOME_NUMBER)
        # Translators: typed before "day" or a weekday. List the forms, with commas between them.
        self._replace(_local(ptr("typed", "every")), "EVERY")
        # Translators: any day from Monday to Friday, as typed after "every". List the forms, with commas between them.
        self._replace(rf"EVERY\s+(?P<word>{_local(ptr('typed', 'weekday'))})", "WEEKDAY")
        # Translators: typed after a number. List all forms, with commas between them.
        weeks = ptr("typed", "week, weeks")
        units = {"MIN": typed.minutes(), "HOUR": typed.hours(), "DAY": typed.days(), "WEEK": weeks}
        for unit, entry in units.items():
            self._replace(rf"(?:{_NUMBER}|EVERY)\s*(?P<word>{_local(entry)})", unit)

    def _days(self) -> None:
        self._replace(_times_of_day(), _SOME_TIME_OF_DAY)
        # Translators: list all words that say that something repeats, also "on Mondays" for each weekday.
        self._replace(_local(ptr("typed", "daily, weekly, Mondays")), _SOME_REPEAT)
        # Translators: list words and phrases that point to some other day, in all their forms.
        self._replace(_local(ptr("typed", "next, the day after tomorrow, weekend, month")), _SOME_OTHER_DAY)
        self._replace(_local(ptr("typed", "today")), "TODAY")
        self._replace(_local(ptr("typed", "tomorrow")), "TOMORROW")
        for weekday, names in zip(WEEKDAYS, typed.full_weekday_names(), strict=True):
            self._replace(any_of(names), weekday.upper())
        # The small words in "Friday of next week" do not begin the reminder's text.
        small_words = r"(?:[^\W\dA-Z]{1,3}\s+){1,2}"
        self._replace(rf"(?:{_WEEKDAY}|\d),?\s+(?P<word>{small_words}{_SOME_OTHER_DAY})", _SOME_OTHER_DAY)

    def _short_weekdays(self) -> None:
        """One is read only before a time of day, or as a deadline."""
        # Translators: list the short weekdays that are also ordinary words. Leave the English if there are none.
        also_words = local_forms(ptr("typed", "sat, sun"))
        before_a_clock = r"(?=,?\s+(?:AT |\d\d?[:.]\d\d))"
        for weekday, names in zip(WEEKDAYS, typed.weekday_names("abbreviated"), strict=True):
            sure = any_of(names - also_words)
            self._replace(rf"(?:{sure}\.?|{any_of(names)}\.){before_a_clock}", weekday.upper())
            self._replace(rf"(?:EVERY|{_on()})\s+(?P<word>{any_of(names)}){before_a_clock}", weekday.upper())
            self._replace(rf"{_by()}\s+(?P<word>{sure}\.?)$", weekday.upper())
            self._replace(rf"(?:{_on()}|{_by()})\s+(?P<word>{any_of(names - _ENGLISH_WORDS)})", _PERHAPS_A_DAY)
            self._replace(any_of(names - also_words - _ENGLISH_WORDS), _PERHAPS_A_DAY)

    def _prepositions(self) -> None:
        # Translators: like "by", but with other uses too, so read only before a task's last day. Or leave it.
        self._replace(rf"{_local(ptr('typed', 'due on'))}(?=\s+(?:{_WEEKDAY}|{_DATE})\.?$)", "DUE ON")
        # Translators: typed before the days that a repeat leaves out. List the forms, with commas between them.
        self._replace(_local(ptr("typed", "except")), "EXCEPT")
        self._replace(rf"{_by()}(?:\s+{_on()})?", "UNTIL")
        self._replace(rf"{_on()}(?=\s+(?:{_WEEKDAY}|{_DATE}|{_PERHAPS_A_DAY}|\d{{4}}-))", "ON")
        # "On the 15th" names a day, though no month.
        self._replace(rf"(?:{_on()}|UNTIL)\s+(?P<word>\d\d?(?:\.\d\d?)?\.?)(?![\d:-]| [A-Z])", _SOME_OTHER_DAY)
        self._replace(rf"{_local(typed.at())}(?=\s+{_SOME_NUMBER})", "AT")
        self._replace(rf"{_SOME_NUMBER}\s+{_local(typed.oclock())}", f"AT {_SOME_NUMBER}")
        # Translators: typed before an hour that is only roughly meant. List the forms, with commas between them.
        self._replace(rf"{_local(ptr('typed', 'around, after'))}\.?(?=\s*{_NUMBER})", _SOME_TIME_OF_DAY)
        # Translators: typed before a delay, as in "in 20 minutes". List the forms, with commas between them.
        self._replace(rf"{_local(ptr('typed', 'in'))}(?=\s+{_NUMBER})", "IN")
        self._replace(_local(typed.and_()), "AND")
        if "am" in local_forms(_on_entry()):
            self._replace(r"(?<=\d)\s+(?P<word>am)\b", _am)


def _local(entry: str) -> str:
    return any_of(local_forms(entry))


def _numbers() -> str:
    # Translators: list one to twelve, fifteen and the tens up to fifty, in all their forms, with commas between them.
    return _local(ptr("typed", "one, two, three"))


def _on_entry() -> str:
    # Translators: typed before a weekday or a date. List the forms, with commas between them.
    return ptr("typed", "on")


def _on() -> str:
    return _local(_on_entry())


def _by() -> str:
    # Translators: typed before the day on which something is due or ends. List the forms, with commas between them.
    return _local(ptr("typed", "by"))


def _times_of_day() -> str:
    # Translators: list all words and phrases for a part of the day or of an hour. A bare "tomorrow" is not one.
    return _local(ptr("typed", "in the morning, at noon, in the evening, half past, quarter to"))


def _date_in_figures(found: re.Match[str]) -> str:
    """The second dot tells it from a time of day, unless a word for a time of day stands beside it."""
    if found["year"]:
        return f"{found['year']}-{found['month']}-{found['day']}"
    follows_at = re.search(rf"{_local(typed.at())}\s+$", found.string[: found.start()])
    if follows_at or re.match(rf"\s*{_local(typed.oclock())}", found.string[found.end() :]):
        return found[0]
    return f"{found['day']} {MONTHS[int(found['month']) - 1].upper()}"


def _clock(found: re.Match[str]) -> str:
    """An hour that could be morning or evening stays bare, which the grammar does not read."""
    hour = found["hour"]
    if found["minutes"]:
        return f"AT {hour}{found['minutes']}"
    first_sure = _FIRST_SURE_HOUR
    has_no_day = found.start() == 0 and not found["oclock"]
    if has_no_day or re.search(_times_of_day(), found.string):
        first_sure = 13
    minutes_follow = re.match(r"\s+\d", found.string[found.end() :])
    if (int(hour) >= first_sure or hour.startswith("0")) and not minutes_follow:
        return f"AT {hour}:00"
    return f"AT {hour}"


def _am(found: re.Match[str]) -> str:
    """After a time, where "am" is a word of the owner's language too. The words before it say which is meant."""
    before = found.string[: found.start()]
    if alone := re.fullmatch(r"(\d\d?)[:.]\d\d", before):
        return _PLAIN_WORD if int(alone[1]) > 12 else _SOME_TIME_OF_DAY
    if before != before.lower():
        return _PLAIN_WORD if re.search(r"[:.]\d\d$", before) else _SOME_TIME_OF_DAY
    return found["word"]
