"""A card speaks the owner's language, and what a model or the door learns of it stays English."""

import json

import pytest

from tests.fakes.anthropic import say
from tests.fakes.google import error_body
from tests.wording.accented import Accented, dotted, dotted_words

DENTIST = {"title": "Dentist", "start": "2027-08-07T10:00", "end": "2027-08-07T11:00"}
REFUSED = "{service} does not allow that for your account."


@pytest.fixture
def accented(monkeypatch):
    async def stored_language(db):
        return Accented()

    monkeypatch.setattr("bot.app.stored_language", stored_language)


async def test_failure_after_the_tap_is_translated_for_the_owner_alone(accented, linked):
    linked.google.fail("POST /calendar/v3", 403, error_body(403, "forbidden"))
    card = await linked.card("calendar_create", **DENTIST)
    await linked.tap(card, dotted("Add"))
    assert dotted(REFUSED).format(service=dotted("Google Calendar")) in card.text

    in_english = REFUSED.format(service="Google Calendar")
    [listed] = (await linked.tool("pending"))["items"]
    assert listed["steps"][0]["reason"] == in_english
    assert dotted_words(json.dumps(listed, ensure_ascii=False)) == []
    linked.model.will(say("No."))
    await linked.send("did it work?")
    assert in_english in linked.model.heard
