"""A new owner's first minutes in each shipped language, with the real catalogues."""

import re
from contextvars import copy_context
from types import SimpleNamespace

import pytest

from bot.chat import audit_view
from tests.fakes.anthropic import call, say
from tests.fakes.telegram import OWNER
from tests.letters import letter
from tests.world import BERLIN, START
from tools.calendar.model.event_text import about_event
from tools.core.outbox.message import plain
from tools.core.text.catalogues import languages
from tools.core.text.i18n import begin_speaking

WORDS = {
    "de": {
        "guess": "Ich spreche die Sprache",
        "welcome": "Ich bin dein Sekretär",
        "menu": "Dein Tag auf einen Blick",
        "today": "Montag, 11. Jan. 2027",
        "waiting": "Wartet auf dich",
        "inbox": "Posteingang: 1 wartet auf deine Antwort",
        "example": "/remind morgen 9:00 Anna anrufen",
        "reminder": "Erinnerung gestellt",
        "tomorrow": "Dienstag, 12. Jan. 2027, 09:00",
        "subject": "Betreff",
        "send": "Senden",
        "sent": "Gesendet an",
    },
    "es": {
        "guess": "Hablo el idioma de tu Telegram",
        "welcome": "Soy tu secretario",
        "menu": "Tu día en una pantalla",
        "today": "lunes 11 ene 2027",
        "waiting": "Pendientes",
        "inbox": "Bandeja: 1 espera tu respuesta",
        "example": "/remind mañana a las 9:00 llamar a Ana",
        "reminder": "Recordatorio creado",
        "tomorrow": "martes 12 ene 2027, 09:00",
        "subject": "Asunto",
        "send": "Enviar",
        "sent": "Enviado a",
    },
    "ru": {
        "guess": "Я говорю на языке вашего Telegram",
        "welcome": "Я ваш секретарь",
        "menu": "Ваш день на одном экране",
        "today": "пн, 11 января 2027",
        "waiting": "Ждёт вас",
        "inbox": "Входящие: 1 письмо ждёт вашего ответа",
        "example": "/remind завтра в 9:00 позвонить Анне",
        "reminder": "Напоминание поставлено",
        "tomorrow": "вт, 12 января 2027, 09:00",
        "subject": "Тема",
        "send": "Отправить",
        "sent": "Отправлено",
    },
}


@pytest.mark.parametrize("code", sorted(languages().keys() - {"en"}))
async def test_new_owner_reads_their_language_and_the_model_does_not(gmail, code):
    world, words = gmail, WORDS[code]
    world.first_chat = True
    world.model.judge = lambda text: {"kind": "needs_reply"}
    await world.start()

    sender = {"id": OWNER, "is_bot": False, "first_name": "Owner", "language_code": code}
    await world.send("/start", **{"from": sender})
    assert world.saying(words["guess"]) and world.saying(words["welcome"])
    assert {"command": "brief", "description": words["menu"]} in world.telegram.menu

    world.arrives(letter("Lunch", "Shall we have lunch?"))
    await world.stride(minutes=10)
    brief = await world.send("/brief")
    assert words["today"] in brief.text and words["waiting"] in brief.text
    assert (await world.send("/inbox")).text.startswith(words["inbox"])

    assert words["example"] in (await world.send("/remind")).text
    receipt = await world.send(words["example"])
    assert words["reminder"] in receipt.text and words["tomorrow"] in receipt.text

    await world.send("/mail_access send")
    world.model.will(call("mail_compose", reply_to=await world.mail_id("Lunch"), body="Gladly.", last=True))
    card = await world.send("Tell Ann yes")
    assert f"{words['subject']}: Re: Lunch" in card.text
    await world.tap(card, words["send"])
    assert world.last.text.startswith(f"🧾 {words['sent']}")

    # This turn tells the model what became of the card.
    world.model.will(call("reminder_list"), call("open_items"), say("One reminder."))
    await world.send("What is left?")
    heard = world.model.everything
    assert "Tuesday 12 Jan 2027, 09:00" in heard and ": done." in heard and world.model.small_requests
    assert [each for each in words.values() if each in heard] == []


async def test_language_from_set_up_holds_from_the_first_message_until_the_owner_chooses(gmail):
    gmail.first_chat = True
    world = await gmail.start(TELEGRAM_LANGUAGE="ru")
    await world.stride(minutes=10)
    assert world.saying("📬") and all(re.search("[а-я]", message.text) for message in world.chat)
    await world.send("/settings language en")
    await world.restart()
    assert (await world.send("/stop")).text == "I am not working on anything."


async def test_setting_is_found_by_its_label(local):
    assert (await local.send("/settings Quiet hours 23-7")).text == "🧾 Quiet hours: 23:00-07:00"
    await local.send("/settings language de")
    assert (await local.send("/settings Ruhezeit 22-7")).text == "🧾 Ruhezeit: 22:00-07:00"
    assert (await local.send("/settings sprache")).text.startswith("Sprache: Deutsch")
    assert "/settings brief 07:00" in (await local.send("/settings")).text
    assert "working_days" in (await local.send("/settings Sprachen")).text


async def test_google_calendar_has_one_name(linked):
    await linked.send("/settings language de")
    for command in ("/status", "/accounts"):
        text = (await linked.send(command)).text
        assert "Google Kalender" in text and "Google Calendar" not in text


def test_audit_and_quotation_marks_are_in_the_language():
    outcomes = ("snoozed", "skipped", "accepted: to 1, refused 0, files 0")
    entries = [
        SimpleNamespace(at=START, actor="owner", action="reminder", subject="", outcome=each) for each in outcomes
    ]
    context = copy_context()
    context.run(begin_speaking, languages()["de"])
    rows = plain(context.run(audit_view.listing, entries, {}, BERLIN).text).splitlines()[1:]
    assert [row.rpartition(": ")[2] for row in rows] == ["zurückgestellt", "ausgelassen", "angenommen"]
    assert context.run(about_event, "Chor", "fällt aus") == "„Chor“: fällt aus"
