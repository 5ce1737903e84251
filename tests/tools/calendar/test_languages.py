"""The calendar for an owner who does not speak English."""

from datetime import UTC, date, datetime
from zoneinfo import ZoneInfo

import pytest

from tests.wording.accented import Accented, dotted_words
from tools.calendar import views
from tools.calendar.alert_leads import _BLOCK, _TRAVEL
from tools.calendar.mirror import store
from tools.calendar.model.events import HIDDEN_TITLE, shown_title
from tools.calendar.model.timing import Timed
from tools.calendar.provider import Resource
from tools.calendar.read.picture import fonts, week_picture
from tools.calendar.read.picture.week_picture import Column, Shade
from tools.core.text.catalogues import ENGLISH
from tools.core.text.i18n import begin_speaking, english, in_english, tr

BERLIN = ZoneInfo("Europe/Berlin")


@pytest.fixture
def accented():
    begin_speaking(Accented())
    yield
    begin_speaking(ENGLISH)


def draw_a_day():
    footer = tr("{hours:g} h free", hours=2.5)
    return week_picture._draw([Column(date(2027, 1, 11), BERLIN, {shade: [(9, 10)] for shade in Shade}, footer)])


def test_picture_is_in_the_owners_language_if_a_font_has_its_letters(accented):
    if fonts.for_text("ạẹịọụ") is None:
        pytest.skip("The system has none of the fonts.")
    with in_english():
        plain, _ = draw_a_day()
    png, lacks_font = draw_a_day()
    assert png != plain and not lacks_font
    assert fonts.for_text("Überschneidung mié sáb Чт").getname() != fonts.built_in().getname()


def test_picture_is_in_english_and_not_in_boxes_where_no_font_has_the_letters(accented, monkeypatch):
    monkeypatch.setattr(fonts, "SYSTEM_FONTS", ["not-installed.ttf"])
    with in_english():
        plain, lacks_font = draw_a_day()
    assert not lacks_font
    assert draw_a_day() == (plain, True)


@pytest.mark.parametrize("end_zone", [None, "Asia/Tokyo"])
def test_time_in_two_zones_knows_its_english(accented, end_zone):
    start, end = (datetime(2027, 1, 11, hour, tzinfo=UTC) for hour in (14, 15))
    timing = Timed(start=start, end=end, zone="America/New_York", end_zone=end_zone)
    shown = views.when(timing, BERLIN)
    with in_english():
        assert english(shown) == views.when(timing, BERLIN) != shown


def test_what_is_stored_for_both_reads_rightly_to_each(accented):
    rows = store.prepare("c_1", {"a.ics": Resource(skipped=[tr("It has no start.")])})
    reason = store._reason_from(rows.skipped[0][2])
    assert dotted_words(reason) and english(reason) == "It has no start."
    assert dotted_words(shown_title(HIDDEN_TITLE)) and english(shown_title("")) == "(no title)"


def test_journeys_are_known_by_their_titles():
    journeys = ["Rückflug LH 401", "ICE 578", "Fähre nach Oslo", "Tren a Sevilla", "AVE a Madrid", "Поезд в Казань"]
    journeys += ["Рейс SU 100", "Перелёт Москва - Сочи"]
    others = ["Train a model", "Ice cream", "Bahn-Workshop", "Поездка к врачу", "Entrenar a Luis"]
    assert [title for title in journeys + others if _TRAVEL.search(title)] == journeys


def test_titles_that_only_keep_time_free_are_known():
    blocks = ["Mittagspause", "Keine Termine", "Descanso", "Sin reuniones", "Обеденный перерыв", "Занята"]
    others = ["Mittagessen mit Jana", "Comida con Luis", "Обед с Анной"]
    assert [title for title in blocks + others if _BLOCK.fullmatch(title)] == blocks
