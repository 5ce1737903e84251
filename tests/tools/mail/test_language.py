"""Mail for an owner who does not speak English: they read their language, and models read English."""

import json
from functools import partial

import pytest

from tests.letters import letter, own
from tests.wording.accented import Accented, dotted, dotted_words
from tools.core.text.catalogues import ENGLISH, language_for
from tools.core.text.documents import CUT
from tools.core.text.i18n import begin_speaking
from tools.mail.content.flat import for_the_owner
from tools.mail.promises.promise import Likeness, likeness
from tools.mail.provider import LARGEST_MAIL, TOO_LARGE
from tools.mail.triage import model_check


@pytest.fixture
def speak():
    yield lambda code: begin_speaking(language_for(code))
    begin_speaking(ENGLISH)


@pytest.fixture
def accented(monkeypatch):
    async def stored(language, db):
        return language

    monkeypatch.setattr("bot.app.stored_language", partial(stored, Accented()))


@pytest.mark.parametrize(
    ("code", "promised", "delivered", "expected"),
    [
        ("de", "den Dienstplan schicken", "der Dienstplan", Likeness.SAME),
        ("de", "die Folien", "eine Folie", Likeness.SAME),
        ("de", "die Prognose", "die Prognose für Q1", Likeness.WITHIN),
        ("de", "die Prognose", "die Fotos", Likeness.UNRELATED),
        ("de", "the slides", "a slide", Likeness.SAME),
        ("es", "enviar los informes", "el informe", Likeness.SAME),
        ("es", "el plan de guardias", "el informe de ventas", Likeness.UNRELATED),
        ("ru", "прислать презентацию", "презентация", Likeness.SAME),
        ("ru", "отчёт по продажам", "план по найму", Likeness.UNRELATED),
    ],
)
def test_delivery_is_matched_to_a_promise_by_the_word_lists_of_the_language(speak, code, promised, delivered, expected):
    speak(code)
    assert likeness(promised, delivered) == expected


def test_small_model_is_told_the_language_only_if_it_is_not_english(speak):
    assert "nominative" not in model_check.instructions()
    speak("de")
    asked = model_check.instructions()
    assert "`reason`, `what` and `delivers` in German" in asked and "English" not in asked


def test_stored_notes_of_ours_are_whole_messages():
    assert f"{LARGEST_MAIL // 10**6} MB" in TOO_LARGE
    begin_speaking(Accented())
    try:
        assert for_the_owner(f"Start\n\n{CUT}") == f"Start\n\n{dotted(CUT)}"
    finally:
        begin_speaking(ENGLISH)


async def test_reason_by_the_rules_is_english_for_the_model_and_translated_for_the_owner(accented, gmail):
    gmail.arrives(own("Hello"), "sent", days=2)
    world = await gmail.start(MAIL_TRIAGE="rules")
    await world.jump(minutes=1)
    world.arrives(letter("Urgent", "Can you come?"))
    await world.jump(minutes=5)
    assert world.saying(dotted("It asks you something."))
    assert [each["reason"] for each in await world.mails(kind="needs_reply")] == [
        "<outside>It asks you something.</outside>"
    ]


async def test_why_a_mail_is_unreadable_is_stored_in_english_and_shown_translated(accented, gmail):
    world = await gmail.start()
    await world.jump(minutes=1)
    world.arrives(
        b"From: ann@example.org\r\nContent-Type: multipart/encrypted; boundary=b\r\n\r\n--b\r\n\r\nx\r\n--b--"
    )
    await world.jump(minutes=5)
    why = "It is encrypted, and I have no key."
    assert [tuple(row) for row in world.sql("SELECT reason FROM mail")] == [(why,)]
    assert world.saying(dotted(why))


async def test_small_model_gets_a_mails_date_in_english(accented, gmail):
    gmail.arrives(letter("Dinner", "Friday?"), hours=1)
    world = await gmail.start()
    asked = json.dumps(world.model.small_requests, ensure_ascii=False)
    assert "Monday 11 Jan 2027" in asked and dotted_words(asked) == []
