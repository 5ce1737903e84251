import json

import pytest

from tests.fakes.anthropic import call, say
from tests.fakes.telegram import OWNER
from tools.core.text import catalogues, language
from tools.core.text.catalogues import ENGLISH, Language

CATALOGUE = """
msgid ""
msgstr "Content-Type: text/plain; charset=UTF-8\\n"

msgid "I am not working on anything."
msgstr "Ich arbeite gerade an nichts."

msgid "Stop what I am working on"
msgstr "Meine Arbeit abbrechen"

msgid "Language"
msgstr "Sprache"
"""


@pytest.fixture(autouse=True)
def german(tmp_path, monkeypatch):
    (tmp_path / "de.po").write_text(CATALOGUE, encoding="utf-8")
    known = {"en": ENGLISH, "de": Language("de", tmp_path)}
    for module in (catalogues, language):
        monkeypatch.setattr(module, "languages", lambda: known)


async def speaks(world, app_language="en"):
    """The language of an answer, to an owner whose Telegram is set so. The command menu must agree."""
    sender = {"id": OWNER, "is_bot": False, "first_name": "Owner", "language_code": app_language}
    answer = await world.send("/stop", **{"from": sender})
    menu = {each["command"]: each["description"] for each in world.telegram.menu}
    return {
        ("I am not working on anything.", "Stop what I am working on"): "en",
        ("Ich arbeite gerade an nichts.", "Meine Arbeit abbrechen"): "de",
    }[answer.text, menu["stop"]]


async def test_first_guess_is_telegrams_language_is_told_once_and_outlasts_a_restart(world):
    assert await speaks(world, "de-AT") == "de"
    await world.restart()
    assert await speaks(world, "en") == "de"
    assert await speaks(world, "de") == "de"
    assert len(world.saying("language of your Telegram")) == 1


async def test_owner_who_chose_english_is_never_guessed_again(world):
    await speaks(world, "de")
    [notice] = world.saying("language of your Telegram")
    await world.tap(notice, "English")
    assert await speaks(world, "de") == "en"
    await world.restart()
    assert await speaks(world, "de") == "en"


async def test_english_chosen_before_any_guess_holds(world):
    await world.send("/settings language english")
    assert await speaks(world, "de") == "en"


async def test_unknown_language_stays_english_and_asking_for_it_names_those_there_are(world):
    assert await speaks(world, "ja") == "en" and len(world.chat) == 1
    assert (await world.send("/settings language Klingon")).text == "I speak these languages: English, Deutsch."
    assert await speaks(world) == "en"


async def test_language_whose_catalogue_is_gone_falls_back_to_english(world):
    world.sql("INSERT INTO preferences VALUES ('language', '\"xx\"')")
    await world.restart()
    assert await speaks(world) == "en"


async def test_settings_takes_a_code_or_a_name_in_any_of_the_languages(world):
    for german_name, english_name in [("de", "EN"), ("German", "englisch"), ("deutsch", "English")]:
        assert (await world.send(f"/settings language {german_name}")).text == "🧾 Sprache: Deutsch"
        assert await speaks(world) == "de"
        assert (await world.send(f"/settings language {english_name}")).text == "🧾 Language: English"
        assert await speaks(world) == "en"


async def test_plain_words_change_it_and_undo_changes_it_back(world):
    world.model.will(call("setting_set", name="language", value="de", last=True))
    receipt = await world.send("Sprich bitte Deutsch")
    assert receipt.text == "🧾 Sprache: Deutsch" and await speaks(world) == "de"
    await world.tap(receipt, "Undo")
    assert await speaks(world) == "en"


async def test_model_is_told_a_language_other_than_english_and_reads_english_dates(world):
    world.model.will(say("Hello."), say("Hallo."))
    await world.send("Hello")
    await world.send("/settings language de")
    await world.send("Hallo")
    before, after = (json.dumps(request, ensure_ascii=False) for request in world.model.requests)
    assert "The owner reads" not in before and "The owner reads German." in after
    assert "Dates: Mon 11 Jan, Tue 12," in after and "Mon 11 Jan 08:00" in after


async def test_switch_that_is_rolled_back_is_not_spoken(world):
    with pytest.raises(OSError, match="disk"):
        async with world.app.db.write() as tx:
            await language.LANGUAGE.set(tx, "de")
            raise OSError("disk full")
    assert await speaks(world) == "en"
    assert await speaks(world, "de") == "de"


@pytest.mark.parametrize(("tag", "code"), [("pt_BR", "pt_BR"), ("pt-br", "pt_BR"), ("pt_PT.UTF-8", "pt"), ("fr", "en")])
def test_catalogue_of_a_region_comes_before_that_of_its_language(monkeypatch, tag, code):
    monkeypatch.setattr(catalogues, "languages", lambda: {each: Language(each) for each in ("pt", "pt_BR")})
    assert catalogues.language_for(tag).code == code
