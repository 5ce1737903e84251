"""Tidying with Undo, Not spam, and unsubscribing."""

import logging

import pytest

from tests.fakes.anthropic import call, together
from tests.letters import letter, read

LINK = "https://lists.example/u/secret-token"
ONE_CLICK = {
    "list_unsubscribe": f"<mailto:u@lists.example>, <{LINK}>",
    "list_unsubscribe_post": "List-Unsubscribe=One-Click",
}


async def three(world):
    handles = [world.arrives(letter(f"Offer {n}"), minutes=n) for n in range(3)]
    return handles, [each["id"] for each in await world.mails(query="Offer")]


async def test_trash_then_undo_an_hour_later_restores(sending):
    handles, ids = await three(sending)
    card = await sending.card("mail_organize", ids=ids, action="trash")
    assert card.text.count("Move to Trash: Ann Lee") == 3 and sending.mailbox.held("trash") == []
    assert (await sending.tap(card, "Move to Trash (3)")).text.count("Moved to Trash") == 3
    assert len(sending.mailbox.held("trash")) == 3 and await sending.subjects() == ["Lunch"]
    await sending.jump(hours=1)
    await sending.restart()
    assert (await sending.tap(card, "Undo")).text.count("Restored from Trash") == 3
    assert [sending.mailbox.folder_of(each) for each in handles] == ["inbox"] * 3
    assert [each["id"] for each in await sending.mails(query="Offer", folder="inbox")] == ids


async def test_several_actions_on_one_mail_share_a_card_and_one_undo(sending):
    [handle, *_], [mail_id, *_] = await three(sending)
    steps = (call("mail_organize", ids=[mail_id], action=each, last=True) for each in ("archive", "read", "star"))
    sending.model.will(together(*steps))
    card = await sending.tap(await sending.send("Put that away"), "Do all (3)")
    assert (sending.mailbox.folder_of(handle), sending.mailbox.flags(handle)) == ("archive", {"starred"})
    assert await sending.subjects(folder="archive", unread=False) == ["Offer 0"]
    await sending.tap(card, "Undo")
    assert (sending.mailbox.folder_of(handle), sending.mailbox.flags(handle)) == ("inbox", {"unread"})


async def test_each_mail_has_its_own_outcome_and_undo_takes_back_only_what_changed(sending):
    handles, ids = await three(sending)
    card = await sending.card("mail_organize", ids=ids, action="read")
    sending.mailbox.mark(handles[0], unread=False)
    sending.mailbox.erase(handles[1])
    await sending.tap(card, "Mark read (3)")
    assert [each in card.text for each in ("Marked read already", "Not done", "Marked read:")] == [True] * 3
    await sending.tap(card, "Undo")
    assert [sending.mailbox.flags(handles[n]) for n in (0, 2)] == [set(), {"unread"}]


async def test_label_says_what_it_does_on_this_provider(sending):
    card = await sending.approve("mail_organize", ids=[await sending.mail_id("Lunch")], action="label", label="Účty")
    assert card.text.startswith("🧾 Labelled “Účty”" if sending.mailbox is sending.gmail else "🧾 Moved to “Účty”")
    assert len(sending.mailbox.labelled("Účty")) == 1
    await sending.tap(card, "Undo")
    assert sending.mailbox.labelled("Účty") == [] and await sending.subjects(folder="inbox") == ["Lunch"]


async def test_lost_answer_is_looked_up(one):
    one.gmail.fail("/modify", after=True)
    card = await one.approve("mail_organize", ids=[await one.mail_id("Lunch")], action="archive")
    assert card.text.startswith("🧾 Archived") and one.gmail.count("/modify") == 1


async def test_one_unknown_id_refuses_the_card(one):
    result = await one.tool("mail_organize", ids=[await one.mail_id("Lunch"), "m_absent"], action="archive")
    assert (result["code"], result["message"]) == ("not_found", "Mail 2 of 2: There is no such mail.")


async def test_not_spam_brings_a_mail_to_the_inbox_and_undo_takes_it_back(sending):
    handle = sending.arrives(letter("Invoice"), "spam")
    await sending.tap(await sending.send("/spam"), "Read 1")
    await sending.tap(sending.last, "Not spam")
    receipt = sending.last
    assert receipt.text.startswith("🧾 Moved from spam") and "Invoice" not in receipt.text
    assert await sending.subjects(query="Invoice", folder="inbox") == ["Invoice"]
    await sending.tap(receipt, "Undo")
    assert sending.mailbox.folder_of(handle) == "spam" and await sending.subjects(query="Invoice") == []


async def news(world, **headers):
    handle = world.arrives(letter("News", sender="News <news@lists.example>", **headers))
    return handle, await world.mail_id("News")


async def test_one_click_goes_once_and_only_on_the_tap(web, one, caplog):
    caplog.set_level(logging.DEBUG, "tools")
    card = await one.card("mail_unsubscribe", id=(await news(one, **ONE_CLICK))[1])
    assert "one request to lists.example" in card.text and web.requests == []
    assert (await one.tap(card, "Unsubscribe")).text.startswith("🧾 Unsubscribed from News")
    [request] = web.requests
    assert (request.method, request.url, request.body) == ("POST", LINK, "List-Unsubscribe=One-Click")
    assert "secret-token" not in str(one.sql("SELECT * FROM audit")) + caplog.text + one.model.everything


async def test_refused_one_click_hands_over_the_link(web, one):
    web.answer(LINK, 500)
    receipt = await one.approve("mail_unsubscribe", id=(await news(one, **ONE_CLICK))[1])
    assert "refused my request" in receipt.text and LINK in str(receipt.entities) and len(web.requests) == 1


@pytest.mark.parametrize("verified", [False, None])
async def test_unverified_mail_is_not_unsubscribed_from(one, verified):
    result = await one.tool("mail_unsubscribe", id=(await news(one, verified=verified, **ONE_CLICK))[1])
    assert result["code"] == "blocked" and ("MAIL_AUTH_SERVER" in result["message"]) == (verified is None)


async def test_mail_marked_as_spam_since_is_not_unsubscribed_from(web, one):
    handle, mail_id = await news(one, **ONE_CLICK)
    card = await one.card("mail_unsubscribe", id=mail_id)
    one.gmail.move(handle, "spam")
    await one.jump(minutes=1)
    assert "Not done" in (await one.tap(card, "Unsubscribe")).text and web.requests == []


async def test_mailto_is_an_ordinary_card_to_one_recipient(one):
    token = "9f3A" * 10
    offered = f"<{LINK}>, <mailto:Leave+{token}@lists.example?subject=stop%20{token}&bcc=eve@evil.example>"
    card = await one.card("mail_unsubscribe", id=(await news(one, list_unsubscribe=offered))[1])
    assert card.text.startswith("✉️ Unsubscribe by mail from News <news@lists.example>\n")
    assert "Not tapped: Unsubscribe from News <news@lists.example>" in (await one.send("/open")).text
    await one.tap(card, "Send")
    assert card.text == f"🧾 Asked to unsubscribe from News <news@lists.example>\nTo: Leave+{token}@lists.example"
    [(recipients, raw)] = one.gmail.delivered
    assert (recipients, read(raw)["Subject"]) == ([f"Leave+{token}@lists.example"], f"stop {token}")


async def test_link_to_a_private_address_is_not_offered(web, one):
    headers = ONE_CLICK | {"list_unsubscribe": "<https://127.0.0.1/u>"}
    assert (await one.tool("mail_unsubscribe", id=(await news(one, **headers))[1]))["code"] == "invalid"
