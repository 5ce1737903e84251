"""A new owner's first minutes in each shipped language, with the real catalogues."""

import pytest

from tests.fakes.anthropic import call, say
from tests.fakes.telegram import OWNER
from tests.letters import letter
from tools.core.text.catalogues import languages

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
