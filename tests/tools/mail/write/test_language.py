"""The owner's language changes what a card says, and never what leaves or which card it is."""

import pytest

from tests.letters import letter
from tests.tools.mail.write.test_cards import last_sent, receive, text_of
from tests.wording.accented import Accented, dotted, dotted_words


async def switch_language(world, monkeypatch):
    async def accented(db):
        return Accented()

    monkeypatch.setattr("bot.app.stored_language", accented)
    await world.restart()


@pytest.mark.parametrize(("kind", "line"), [("reply_to", "On Monday 11 Jan"), ("forward", "Date: Monday 11 Jan")])
async def test_what_code_adds_to_a_mail_stays_english(one, monkeypatch, kind, line):
    parent = await receive(one, letter("Plan", "Shall we?"), "Shall")
    await switch_language(one, monkeypatch)
    card = await one.card("mail_compose", to=["ann@example.org"], body="Yes.", **{kind: parent})
    await one.tap(card, dotted("Send"))
    _, mail = last_sent(one)
    assert line in text_of(mail) and dotted_words(text_of(mail) + mail["Subject"]) == []


async def test_same_request_finds_its_card_after_a_change_of_language(one, monkeypatch):
    parent = await receive(one, letter("Plan", "Shall we?"), "Shall")
    requests = {
        "mail_compose": {"reply_to": parent, "to": ["new@example.net"], "body": "It is attached."},
        "mail_organize": {"search": {"query": "Shall"}, "action": "archive"},
        "mail_rule": {"subject": "Plan", "action": "mute"},
    }

    async def cards():
        return [(await one.tool(name, **arguments))["proposal_id"] for name, arguments in requests.items()]

    before = await cards()
    await switch_language(one, monkeypatch)
    assert await cards() == before
    assert one.saying("First mail to new@example.net.")


@pytest.mark.parametrize("provider", ["imap"], indirect=True)
async def test_imap_failure_is_in_the_owners_language(sending, monkeypatch):
    mail = await sending.mail_id("Lunch")
    await switch_language(sending, monkeypatch)
    receipt = await sending.approve("mail_organize", ids=[mail], action="label", label="a*b")
    assert dotted("A folder cannot have that name.") in receipt.text
