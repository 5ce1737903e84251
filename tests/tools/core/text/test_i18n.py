"""The owner's text goes through gettext as whole messages."""

import asyncio
import pickle
from datetime import date

import pytest

from tools.core.errors import invalid
from tools.core.outbox.message import Span, Style, bold, code, tr_rich
from tools.core.text.catalogues import ENGLISH, Language
from tools.core.text.i18n import all_of, begin_speaking, english, in_english, ntr, ptr, switch_to, tr
from tools.core.time.times import show_day

CATALOGUE = r"""
msgid ""
msgstr ""
"Content-Type: text/plain; charset=utf-8\n"
"Plural-Forms: nplurals=3; plural=(n%10==1 && n%100!=11 ? 0 : n%10>=2 && n%10<=4 && (n%100<12 || n%100>14) ? 1 : 2);\n"

msgid "Sent to {name}"
msgstr "{name}: отправлено"

msgctxt "button"
msgid "Open"
msgstr "Открыть"

msgid "EEE d MMM"
msgstr "EEE, d MMM"

msgid "{n} day"
msgid_plural "{n} days"
msgstr[0] "{n} день"
msgstr[1] "{n} дня"
msgstr[2] "{n} дней"
"""


@pytest.fixture
def russian(tmp_path):
    (tmp_path / "ru.po").write_text(CATALOGUE, encoding="utf-8")
    begin_speaking(Language("ru", tmp_path))
    yield
    begin_speaking(ENGLISH)


def test_one_file_gives_a_language_its_word_order_plurals_and_lists(russian):
    assert tr("Sent to {name}", name="Ann") == "Ann: отправлено"
    assert [ntr("{n} day", "{n} days", n) for n in (21, 3, 11)] == ["21 день", "3 дня", "11 дней"]
    assert all_of(["Ann", "Bo"]) == "Ann и Bo"
    assert tr("Not in the file") == "Not in the file"


def test_dates_numbers_and_meanings_are_the_languages_own(russian):
    assert show_day(date(2027, 5, 3)) == "пн, 3 мая"
    assert tr("Due {day}.", day=show_day(date(2027, 1, 11))) == "Due пн, 11 янв."
    assert tr("{cost:,.2f} in {year}", cost=1234.5, year=2027) == "1\xa0234,50 in 2027"
    assert (ptr("button", "Open"), tr("Open")) == ("Открыть", "Open")


def test_a_model_gets_the_english_of_a_translation_and_of_its_parts(russian):
    sentence = tr("Sent to {name}", name=all_of([ntr("{n} day", "{n} days", 21), show_day(date(2027, 5, 3))]))
    wanted = "Sent to 21 days and Mon 3 May"
    assert english({"items": [pickle.loads(pickle.dumps(sentence))]}) == {"items": [wanted]}
    failure = invalid(sentence)
    assert (failure.message, failure.hint, str(failure)) == ("21 день и пн, 3 мая: отправлено", wanted, wanted)
    with in_english():
        assert tr("Sent to {name}", name="Ann") == "Sent to Ann"
    assert tr("Sent to {name}", name="Ann") == "Ann: отправлено"


async def test_a_change_of_language_reaches_a_task_that_is_running(russian):
    async def later():
        await changed.wait()
        return ptr("button", "Open")

    async def change():
        switch_to(ENGLISH)
        changed.set()

    changed = asyncio.Event()
    assert await asyncio.gather(later(), change()) == ["Open", None]


def test_values_stay_text():
    hostile = "<b>{name}</b> {0} %s"
    assert tr("Sent to {name}", name=hostile) == f"Sent to {hostile}"
    assert tr_rich("<b>To</b> {name} {id}", name=hostile, id=code("7")) == (
        bold("To"),
        Span(" "),
        Span(hostile),
        Span(" "),
        Span("7", (Style.CODE,)),
    )
