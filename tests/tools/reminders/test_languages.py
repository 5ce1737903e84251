"""What the owner types is read in their language, and in English."""

from contextvars import copy_context
from zoneinfo import ZoneInfo

import pytest

from tests.world import BERLIN, START
from tools.assist.brief import TIMES as BRIEF
from tools.calendar.preferences import BUFFER, WORKING_DAYS, WORKING_HOURS
from tools.core.errors import Failure
from tools.core.outbox.quiet_hours import QUIET
from tools.core.registry import Registry
from tools.core.text.catalogues import languages
from tools.core.text.i18n import begin_speaking, english
from tools.core.time.times import place, show_in_both
from tools.reminders import grammar, views
from tools.reminders.lists import names
from tools.reminders.schedule import Cron, describe


@pytest.fixture
def speaking():
    """Makes a call in one of the languages."""

    def call(code, function, *arguments):
        context = copy_context()
        context.run(begin_speaking, languages()[code])
        return context.run(function, *arguments)

    return call


@pytest.mark.parametrize(
    ("code", "time", "text", "meant"),
    [
        ("de", "morgen um 9", "Zahnarzt", "01-12T09:00"),
        ("de", "Morgen um 9 Uhr", "am Bahnhof Süß & Söhne", "01-12T09:00"),
        ("de", "morgen 9:30", "am Bahnhof sein", "01-12T09:30"),
        ("de", "18:00", "am Bahnhof sein", "01-11T18:00"),
        ("de", "18 Uhr", "Mai anrufen", "01-11T18:00"),
        ("de", "am Freitag, 15.30 Uhr", "Fr. Müller anrufen", "01-15T15:30"),
        ("de", "Do 18:00", "so weiter", "01-14T18:00"),
        ("de", "So. 10:00", "Oma", "01-17T10:00"),
        ("de", "am 15. Marz", "Steuer", "03-15T09:00"),
        ("de", "3. Okt. um 14 Uhr", "Fest", "10-03T14:00"),
        ("de", "in 20 Minuten", "Tee", 20),
        ("de", "1 Std 30 min", "Ofen", 90),
        ("de", "in 10 Min.", "Tee", 10),
        ("de", "in 2 Std.", "Ofen", 120),
        ("de", "am 15.1. um 10 Uhr", "Steuer", "01-15T10:00"),
        ("de", "20.01.2027 14:30", "TÜV", "01-20T14:30"),
        ("de", "3.10.", "Fest", "10-03T09:00"),
        ("de", "in einer Stunde", "Tee", 60),
        ("de", "in einer halben Stunde", "Tee", 30),
        ("de", "übermorgen 10 Uhr", "Arzt", "01-13T10:00"),
        ("de", "täglich 8 Uhr", "Pille", "0 8 * * *"),
        ("en", "day after tomorrow 10:00", "dentist", "01-13T10:00"),
        ("en", "5 Sept", "dentist", "09-05T09:00"),
        ("en", "fri 9:00", "fix next bug", "01-15T09:00"),
        ("es", "mañana a las 8 p. m.", "cena", "01-12T20:00"),
        ("es", "mañana 8:30 p. m.", "cena", "01-12T20:30"),
        ("es", "mañana", "comprar las 2 entradas", "01-12T09:00"),
        ("ru", "завтра в 10", "встреча около метро", "01-12T10:00"),
        ("es", "en una hora", "horno", 60),
        ("es", "pasado mañana", "cena", "01-13T09:00"),
        ("es", "20m", "para el horno", 20),
        ("ru", "через час", "чай", 60),
        ("ru", "через полчаса", "чай", 30),
        ("ru", "в 20.01.2027 в 14:30", "врач", "01-20T14:30"),
        ("de", "jeden Werktag 8:45", "Stand-up", "45 8 * * 1-5"),
        ("de", "jeden Montag um 19", "Chor", "0 19 * * mon"),
        ("de", "tomorrow 9 am", "call Ann", "01-12T09:00"),
        ("de", "9:00", "do the dishes", "01-11T09:00"),
        ("es", "el viernes a las 18:00", "llamar a mamá", "01-15T18:00"),
        ("es", "manana a las 10", "ver el mar", "01-12T10:00"),
        ("es", "mié 9:00", "médico", "01-13T09:00"),
        ("es", "el 15 de marzo a las 18h", "cena", "03-15T18:00"),
        ("es", "dentro de 2 horas", "horno", 120),
        ("es", "todos los días a las 8:00", "pastillas", "0 8 * * *"),
        ("es", "fri 6pm", "book a table", "01-15T18:00"),
        ("ru", "в пятницу в 18:00", "позвонить маме", "01-15T18:00"),
        ("ru", "завтра в 10 часов", "зайти в банк", "01-12T10:00"),
        ("ru", "8 марта", "цветы", "03-08T09:00"),
        ("ru", "через 2 дня", "счёт", 2880),
        ("ru", "20мин", "чай", 20),
        ("ru", "каждую среду в 19:00", "йога", "0 19 * * wed"),
    ],
)
def test_remind_reads_the_time_and_keeps_the_text(speaking, code, time, text, meant):
    timing = {"at": f"2027-{meant}:00"}
    if isinstance(meant, int):
        timing = {"in_minutes": meant}
    elif "*" in meant:
        timing = {"cron": meant}
    assert speaking(code, grammar.parse, f"{time} {text}", START, BERLIN) == {"text": text, **timing}


UNSURE = {
    "en": ["9 Jane birthday", "5 Mary at the station"],
    "de": [
        *("morgen acht Uhr Arzt", "morgen kurz vor acht Arzt", "morgen ca. 15 Arzt", "Freitag der nächsten Woche Arzt"),
        *(
            "so um 18 Uhr Oma",
            "So 18:00 Oma",
            "morgen früh Brot",
            "Mai anrufen",
            "heute Morgen Brot",
            "Fr. Ott anrufen",
        ),
        *("morgen um 3 Kaffee", "um 9 Kino", "morgen um 9 Ann abends anrufen", "morgen halb 9 Arzt", "9:00 am Bahnhof"),
        *("morgen um neun Arzt", "morgen um 9 Uhr 30 Arzt", "9:00 Ann übermorgen anrufen", "18:00 Sa Kino"),
        *("Freitag nächste Woche Arzt", "Freitag in 2 Wochen Arzt", "20:00 Pille täglich", "jeden Mo, Mi 18:00 Sport"),
        *("um 9.10. Arzt", "morgen 9.10. Arzt", "9.10. Uhr Arzt", "15.1 Steuer", "31.2. Steuer", "15.1.27 Steuer"),
        *("9:00 Steuer am 15.1. zahlen", "in einer Stunde zwanzig Tee", "übermorgen früh Brot", "übermorgen um 3 Tee"),
        *("täglich 8 Uhr außer Sonntag Pille", "täglich um 7 Pille", "15.1. bis 17.1. Urlaub"),
        *("Montag bis Freitag 9:00 Arbeit", "9:00 Miete am 15. zahlen", "morgen Arzt 15 Uhr", "um 18 Uhr am Fr Kino"),
    ],
    "es": [
        *("mañana sobre las 5 llamar", "mañana a eso de las cinco llamar", "el viernes de la próxima semana cena"),
        "el viernes a las 10 de la semana que viene dentista",
        *(
            "mar 18:00 cena",
            "mar 15 cena",
            "mañana por la mañana correr",
            "en una hora y media té",
            "9:00 yoga los lunes",
        ),
        *("mañana a las 9 de la noche cena", "mañana a las 9 y media cita", "el viernes que viene cena"),
        *("mañana a las 9 menos cuarto cita", "9:00 pagar el 15", "el viernes 22 cena", "hoy a la una comer"),
    ],
    "ru": [
        *("завтра около 5 позвонить", "завтра после 18 позвонить", "в пятницу на будущей неделе врач"),
        *("завтра утром хлеб", "завтра в 9 вечера кино", "завтра в 3 часа дня врач", "9:00 врач в среду", "в 9 чай"),
        *("через час с половиной чай", "через час двадцать чай", "завтра в час обед"),
    ],
}


@pytest.mark.parametrize(
    ("code", "typed"), [(code, typed) for code, all_typed in UNSURE.items() for typed in all_typed]
)
def test_what_could_be_read_two_ways_is_not_read(speaking, code, typed):
    assert speaking(code, grammar.parse, typed, START, BERLIN) is None


def test_doubt_quotes_the_owners_own_words(speaking):
    assert speaking("de", grammar.doubt, "9:00 Jürgen am Freitag anrufen").startswith("„am Freitag“")


@pytest.mark.parametrize(
    ("code", "typed", "meant"),
    [
        ("de", "Müll bis Fr", {"text": "Müll", "due_date": "2027-01-15"}),
        ("de", "Steuer bis zum 15. März", {"text": "Steuer", "due_date": "2027-03-15"}),
        ("de", "Mai anrufen", {"text": "Mai anrufen"}),
        ("en", "call Ann the day after tomorrow", {"text": "call Ann", "due_date": "2027-01-13"}),
        ("de", "Lied Guten Morgen", None),
        ("es", "pagar hasta el viernes", {"text": "pagar", "due_date": "2027-01-15"}),
        ("de", "Steuererklärung bis 31.7.", {"text": "Steuererklärung", "due_date": "2027-07-31"}),
        ("de", "morgen Paket abholen", None),
        ("de", "heute Paket abholen", None),
        ("de", "Paket übermorgen abholen", None),
        ("de", "am Freitag Müll", None),
        ("de", "am Fr Müll", None),
        ("de", "Guten Morgen sagen", None),
        ("es", "informe para el viernes", {"text": "informe", "due_date": "2027-01-15"}),
        ("es", "informe para el 15 de marzo", {"text": "informe", "due_date": "2027-03-15"}),
        ("es", "regalo para el abuelo", {"text": "regalo para el abuelo"}),
        ("es", "ver el mar", None),
        ("es", "pagar hasta mar 15", None),
        ("ru", "отчёт к пятнице", {"text": "отчёт", "due_date": "2027-01-15"}),
    ],
)
def test_task_gets_only_a_sure_day(speaking, code, typed, meant):
    assert speaking(code, grammar.parse_task, typed, START.date()) == meant


@pytest.mark.parametrize(
    ("code", "preference", "typed", "in_english"),
    [
        ("de", WORKING_DAYS, "Mo-Fr", "Mon-Fri"),
        ("de", WORKING_DAYS, "von Mo. bis Mi. und Samstag", "Mon-Wed, Sat"),
        ("es", WORKING_DAYS, "de lunes a sabado", "Mon-Sat"),
        ("ru", WORKING_DAYS, "с понедельника по пятницу", "Mon-Fri"),
        ("de", QUIET, "Aus", "off"),
        ("de", QUIET, "von 22 bis 7 Uhr", "22:00-07:00"),
        ("es", WORKING_HOURS, "de 9 a.m. a 5 p.m.", "09:00-17:00"),
        ("es", WORKING_HOURS, "de las 9 a las 17", "09:00-17:00"),
        ("ru", WORKING_HOURS, "с 9 до 18", "09:00-18:00"),
        ("ru", BUFFER, "1 час", "60"),
        ("de", BUFFER, "1,5 Stunden", "90"),
        ("en", BUFFER, "0.25 h", "15"),
        ("de", WORKING_DAYS, "werktags", "Mon-Fri"),
        ("en", WORKING_DAYS, "weekdays", "Mon-Fri"),
        ("de", BRIEF, "halb acht", "07:30"),
        ("de", BRIEF, "um halb 10 und halb eins", "09:30, 12:30"),
        ("es", BRIEF, "a las siete y media", "07:30"),
        ("ru", BRIEF, "в полвосьмого", "07:30"),
    ],
)
def test_setting_is_read(speaking, code, preference, typed, in_english):
    assert speaking(code, preference.parse, typed) == preference.parse(in_english)


@pytest.mark.parametrize(
    ("code", "preference", "typed", "reason"),
    [
        ("es", WORKING_HOURS, "de 1 a 5", "morning or evening"),
        ("de", BRIEF, "9 und halb fünf", "morning or evening"),
        ("de", BRIEF, "halb acht abends", "time of day"),
        ("de", BUFFER, "1.30 Std", "number of minutes"),
        ("de", BUFFER, "1,5", "number of minutes"),
    ],
)
def test_setting_that_could_be_read_two_ways_is_not_guessed(speaking, code, preference, typed, reason):
    with pytest.raises(Failure) as refused:
        speaking(code, preference.parse, typed)
    assert reason in english(refused.value.message)


async def test_every_preference_reads_its_suggestions_and_what_it_shows(unstarted, speaking, monkeypatch):
    registry = Registry()
    monkeypatch.setattr("bot.app.Registry", lambda: registry)
    await unstarted.start()
    assert {"nudge", "signature", "monthly_budget"} < registry.preferences.keys()
    for preference in registry.preferences.values():
        for code in languages():
            suggested = [speaking(code, preference.parse, each) for each in preference.suggestions]
            assert suggested == list(map(preference.parse, preference.suggestions))
            for value in (preference.default, *suggested):
                assert speaking(code, preference.parse, speaking(code, preference.show, value)) == value


@pytest.mark.parametrize(
    ("code", "typed", "meant"),
    [
        ("de", "meine Einkaufsliste", "Shopping"),
        ("es", "lista de la compra", "Shopping"),
        ("ru", "список покупок", "Shopping"),
        ("de", "Meera-Liste", "Meera"),
        ("es", "la lista de Meera", "Meera"),
    ],
)
def test_list_is_found_by_its_local_name(speaking, code, typed, meant):
    assert speaking(code, names.meant, typed, ["Meera", "Shopping"]) == [meant]


@pytest.mark.parametrize(
    ("cron", "words"),
    [
        ("0 9 * * sun,wed", "Um 09:00, jede Woche am Mittwoch und Sonntag"),
        ("45 8 * * 1-5", "Um 08:45, von Montag bis Freitag"),
        ("0 9 L * *", "Um 09:00, jeden Monat am letzten Tag"),
        ("0 9 * * 2#2", "Um 09:00, jeden Monat am 2. Dienstag"),
        ("0 7,19 * * *", "Um 07:00 und 19:00, jeden Tag"),
        ("*/30 9-17 * * *", "18-mal jeden Tag: 09:00, 09:30 … 17:30"),
    ],
)
def test_repeat_is_described_through_the_catalogue_and_in_english_for_the_model(speaking, cron, words):
    schedule = Cron(cron=cron, zone=BERLIN.key)
    assert speaking("de", describe, schedule, BERLIN) == words
    assert speaking("de", views.for_model, schedule, BERLIN) == describe(schedule, BERLIN)


@pytest.mark.parametrize(
    ("code", "zone", "city", "in_english"),
    [
        ("de", "Europe/Vienna", "Wien", "Vienna"),
        ("ru", "Europe/Vienna", "Вена", "Vienna"),
        ("es", "America/New_York", "Nueva York", "New York"),
        ("de", "America/Argentina/Buenos_Aires", "Buenos Aires", "Buenos Aires"),
        ("de", "UTC", "UTC", "UTC"),
    ],
)
def test_city_is_named_in_the_language_and_in_english_for_the_model(speaking, code, zone, city, in_english):
    named = speaking(code, place, ZoneInfo(zone))
    assert (named, english(named)) == (city, in_english)
    assert english(speaking(code, show_in_both, START, ZoneInfo(zone), BERLIN)) == show_in_both(
        START, ZoneInfo(zone), BERLIN
    )
