"""Translate, under More."""

import json
import random

from tests.fakes.anthropic import say
from tests.letters import CODE, LOGIN, letter
from tools.mail.read.translation import PART, parts

GERMAN = letter("Ablesung", "Passt Ihnen der 20. Januar?")


def translated(world):
    return [each for each in world.model.small_requests if "Translate" in each["system"][0]["text"]]


async def test_translation_is_marked_in_the_owners_language_and_has_no_link(gmail):
    gmail.model.translator = lambda text: {"subject": "Lectura", "translation": "¿El 20? https://evil.example/x"}
    gmail.arrives(GERMAN, hours=1)
    world = await gmail.start()
    await world.send("/settings language español")
    await world.tap(await world.tap(await world.open_mail(), "Más"), "Traducir")
    [asked] = translated(world)
    assert "into Spanish" in asked["system"][0]["text"] and "Passt Ihnen" in json.dumps(asked["messages"])
    assert world.last.text.startswith("🌐 Traducción automática\nAnn Lee") and "¿El 20?" in world.last.text
    assert "evil.example" not in world.last.text and world.model.requests == []
    world.model.will(say("Yes."))
    await world.send("what is this?", reply_to=world.last)
    assert "El 20" not in json.dumps(world.model.requests, ensure_ascii=False)


async def test_sealed_and_spam_mail_never_reaches_the_translator(gmail):
    gmail.arrives(GERMAN, hours=2)
    spam = gmail.arrives(letter("Prize", "Canary prize"), hours=1)
    world = await gmail.start()
    before = [await world.tap(await world.open_mail(words), "More") for words in ("Ablesung", "Prize")]
    world.arrives(letter("Re: Ablesung", LOGIN, parent=GERMAN))
    await world.tap_under_more(await world.open_mail("Prize"), "Spam")
    await world.jump(minutes=5)
    assert world.gmail.folder_of(spam) == "spam"
    for shown in before:
        await world.tap(shown, "Translate")
        assert "hidden from models" in world.last.text
    assert "Translate" not in (await world.tap(await world.open_mail("Ablesung"), "More")).buttons
    assert translated(world) == [] and CODE not in world.model.everything


async def test_long_mail_comes_in_parts_and_a_failure_is_said(gmail):
    gmail.arrives(letter("Lang", "Ein langer Satz über nichts.\n" * 100 + "Ende."), hours=1)
    world = await gmail.start()
    await world.tap_under_more(await world.open_mail(), "Translate")
    first = world.last
    assert "part 1 of 2" in first.text and "Ende" not in json.dumps(translated(world))
    world.model.error(529, "overloaded_error")
    await world.tap(first, "Translate on")
    assert world.last.text.startswith("I could not translate that mail. The model is overloaded")
    await world.tap(first, "Translate on")
    assert "part 2 of 2" in world.last.text and list(world.last.buttons) == ["Read"]


def test_parts_lose_nothing_and_each_fits():
    chance = random.Random(1)
    for alphabet in ("ab \n", "жё ", "語", "🙂a"):
        for _ in range(20):
            text = "".join(chance.choices(alphabet, k=chance.randrange(1, 9000)))
            found = parts(text)
            assert "".join(found) == text and all(0 < len(each.encode()) <= PART for each in found)


async def test_blanked_value_never_reaches_the_translator_and_an_empty_answer_is_said(gmail):
    gmail.model.translator = lambda text: {"subject": "", "translation": " "}
    gmail.arrives(letter("Ablesung", "Der Zähler heißt Kanarienvogel."), hours=1)
    world = await gmail.start()
    world.sql("INSERT INTO mail_blanks SELECT key, ? FROM mail", "Kanarienvogel")
    world.sql("UPDATE mail SET blanked = 1")
    await world.tap_under_more(await world.open_mail(), "Translate")
    [asked] = translated(world)
    assert "[hidden]" in json.dumps(asked["messages"]) and "Kanarienvogel" not in json.dumps(asked)
    assert world.last.text.startswith("I could not translate that mail.")
