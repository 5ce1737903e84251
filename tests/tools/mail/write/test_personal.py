"""Mail that looks like a person's: its HTML, its quote, Bcc, the owner's name, and sending a saved draft."""

import html
import json
import re

import pytest

from tests.fakes.anthropic import say
from tests.letters import ANN, CODE, LOGIN, OWNER, letter, read
from tests.tools.mail.write.test_cards import last_sent, receive, text_of
from tools.core.ids import fingerprint

BOB = "bob@example.net"
MAIL = {"to": [ANN], "subject": "Hi", "body": "Hello."}


def html_of(message):
    return message.get_body(("html",)).get_content()


async def save(world, **arguments):
    return await world.tap(await world.card("mail_compose", **MAIL | arguments), "Save draft")


def elsewhere(world, *, edited=None):
    """What another mail app does to the one draft."""
    mailbox = world.mailbox
    if mailbox is world.gmail:
        [handle] = mailbox.drafts.values()
        return mailbox.edit_draft(handle, edited) if edited else mailbox.erase(handle)
    mailbox.app.select_folder("Drafts")
    mailbox.app.delete_messages(mailbox.app.search("ALL"))
    mailbox.app.expunge()
    return mailbox.put(edited, "drafts", at=world.clock.now()) if edited else None


async def test_html_has_the_words_of_the_card_and_no_markup_of_anyone_elses(one):
    parent = await receive(one, letter("Plan", "<img src=x> & more"), "Plan")
    body = 'Use <a href="https://evil.example">this</a> &amp; that.\n\n  Indented. ' + "Long. " * 300 + "End."
    await one.approve("mail_compose", reply_to=parent, body=body)
    _, mail = last_sent(one)
    assert set(re.findall(r"</?(\w+)", html_of(mail))) == {"div", "br", "blockquote"}
    shown = html.unescape(re.sub(r"<[^>]*>", "", re.sub("<br>|(?=<blockquote)", "\n", html_of(mail)))).strip()
    assert shown == text_of(mail).replace("\n> ", "\n") and shown.startswith(body)


async def test_reply_quotes_what_it_answers_and_the_card_says_so_in_one_line(one):
    text = "Friday?\n\nOr later.\n\nOn Sun, 10 Jan 2027 at 09:00, Bo <bo@example.org> wrote:\n> Between us."
    card = await one.card("mail_compose", reply_to=await receive(one, letter("Re: Plan", text), "Plan"), body="Yes.")
    assert f"Yes.\n\n↩️ Quotes the mail from {ANN}, Mon 11 Jan 07:59\n\n" in card.text and "Friday" not in card.text
    await one.tap(card, "Send")
    quote = f"On Monday 11 Jan 2027, 07:59, {ANN} wrote:\n> Friday?\n>\n> Or later."
    assert text_of(last_sent(one)[1]) == f"Yes.\n\n{quote}"


async def test_quote_for_someone_new_is_flagged_can_be_removed_and_carries_no_key(one):
    card = await one.card("mail_compose", reply_to=await one.mail_id("Lunch"), bcc=[BOB], body="Yes.")
    assert f"⚠️ {BOB} never had the mail that it quotes." in card.text
    await one.tap(card, "Remove quote")
    await one.tap(one.last, "Send")
    assert text_of(last_sent(one)[1]) == "Yes."
    parent = await receive(one, letter("Bucket", "Use AKIAIOSFODNN7EXAMPLE for it."), "Bucket")
    card = await one.card("mail_compose", reply_to=parent, to=[BOB], body="Hi.")
    assert "so it is not quoted" in card.text
    await one.tap(card, "Send")
    assert text_of(last_sent(one)[1]) == "Hi."


async def test_reply_quotes_nothing_that_was_sealed_or_blanked_since(one):
    first = letter("Door", f"Row {CODE}")
    parent = await receive(one, first, "Door")
    blanked = await one.card("mail_compose", reply_to=parent, body="One.")
    sealed = await one.card("mail_compose", reply_to=parent, body="Two.")
    one.sql("INSERT INTO mail_blanks SELECT key, ? FROM mail WHERE id = ?", CODE, parent)
    one.sql("UPDATE mail SET blanked = 1 WHERE id = ?", parent)
    await one.tap(blanked, "Send")
    assert text_of(last_sent(one)[1]).endswith("> Row [hidden]") and CODE not in html_of(last_sent(one)[1])
    one.arrives(letter("Re: Door", LOGIN, parent=first))
    await one.jump(minutes=1)
    assert "It has no quote" in (await one.tap(sealed, "Send")).text
    assert text_of(last_sent(one)[1]) == "Two." and "Row" not in html_of(last_sent(one)[1])


async def test_card_of_an_earlier_version_sends_what_it_showed(one):
    card = await one.card("mail_compose", reply_to=await one.mail_id("Lunch"), body="Yes.")
    [(stored,)] = one.sql("SELECT change FROM steps")
    old = {name: value for name, value in json.loads(stored).items() if name not in ("quote", "bcc", "saved")}
    one.sql("UPDATE steps SET change = ?", json.dumps(old))
    one.sql("UPDATE proposals SET fingerprint = ?", fingerprint([["mail_compose", old]]))
    await one.tap(card, "Send")
    assert text_of(last_sent(one)[1]) == "Yes."


async def test_bcc_is_shown_delivered_and_named_only_in_the_owners_copy(sending):
    card = await sending.card("mail_compose", **MAIL, bcc=[" Bob@Example.net", ANN])
    assert f"To: {ANN}\nBcc: {BOB}\n" in card.text and f"First mail to ann@example.org, {BOB}" in card.text
    assert f"Sent to {ANN}\nBcc: {BOB}" in (await sending.tap(card, "Send")).text
    [(recipients, raw)] = sending.mailbox.delivered
    assert sorted(recipients) == ["ann@example.org", BOB] and BOB.encode() not in raw
    await sending.live(minutes=2)
    assert [read(each)["Bcc"] for each in sending.mailbox.held("sent")] == [BOB]
    card = await sending.card("mail_compose", bcc=[BOB, "bob@exarnple.net"], body="To all.")
    assert "First mail to bob@exarnple.net." in card.text and "Look-alike" in card.text
    await sending.tap(card, "Send")
    recipients, mail = last_sent(sending)
    assert (recipients, mail["To"].addresses, mail["Bcc"]) == ([BOB, "bob@exarnple.net"], (), None)


async def test_model_knows_the_name_that_only_gmail_has(gmail):
    gmail.gmail.send_as[OWNER] = {"displayName": "Olga Wner"}
    gmail.gmail.send_as["desk@firm.example"] = {"displayName": "The Firm", "isDefault": True}
    gmail.model.will(say("Hi."))
    await gmail.start()
    await gmail.send("hi")
    assert "The owner's name is Olga Wner." in gmail.model.requests[-1]["system"][0]["text"]


async def test_saved_draft_keeps_its_bcc_is_sent_once_from_its_receipt_and_leaves_drafts(sending):
    receipt = await save(sending, bcc=[BOB])
    assert [read(each)["Bcc"] for each in sending.mailbox.held("drafts")] == [BOB] and f"Bcc: {BOB}" in receipt.text
    send = receipt.buttons["Send"]
    await sending.restart()
    for taps in (2, 1):
        for _ in range(taps):
            sending.telegram.tap(receipt, send)
        await sending.settle()
    assert [sorted(recipients) for recipients, _ in sending.mailbox.delivered] == [["ann@example.org", BOB]]
    assert receipt.text.startswith("🧾 Sent to") and not receipt.buttons and sending.mailbox.held("drafts") == []


async def test_receipt_offers_send_only_where_the_level_and_the_guard_allow(one):
    assert not (await save(one, body=f"Your verification code is {CODE}")).buttons
    receipt = await save(one)
    await one.send("/mail_access drafts")
    await one.tap(receipt, "Send")
    assert "/mail_access" in one.last.text and not (await save(one, body="Later.")).buttons
    assert one.gmail.delivered == []
    await one.send("/mail_access send")
    assert (await one.tap(receipt, "Send")).text.startswith("🧾 Sent to")


@pytest.mark.parametrize("is_edited", [True, False], ids=["edited", "sent"])
async def test_draft_that_was_edited_or_sent_elsewhere_is_neither_lost_nor_sent(sending, is_edited):
    receipt = await save(sending)
    [saved] = sending.mailbox.held("drafts")
    edited = saved.replace(b"Hello.", b"Howdy.") if is_edited else None
    elsewhere(sending, edited=edited)
    assert "changed, sent or deleted in your mail app" in (await sending.tap(receipt, "Send")).text
    assert sending.mailbox.delivered == [] and sending.mailbox.held("drafts") == ([edited] if edited else [])


@pytest.mark.parametrize("provider", ["imap"], indirect=True)
async def test_draft_that_an_app_sent_and_left_in_drafts_is_not_sent_again(sending):
    receipt = await save(sending)
    sending.arrives(sending.mailbox.held("drafts")[0], "sent")
    assert "changed, sent or deleted" in (await sending.tap(receipt, "Send")).text and not sending.mailbox.delivered


async def test_draft_that_is_edited_while_its_send_waits_stays(one):
    receipt = await save(one)
    one.gmail.fail("/messages/send", 429, {"error": {"code": 429}})
    await one.tap(receipt, "Send")
    elsewhere(one, edited=letter("Hi", "Howdy."))
    await one.live(minutes=2)
    assert one.saying("Not done") and one.gmail.delivered == [] and len(one.gmail.held("drafts")) == 1


async def test_draft_is_removed_after_a_lost_answer_and_an_outage(one):
    receipt = await save(one)
    one.gmail.drop_next_send(after=True)
    one.gmail.fail("DELETE", 503, times=2)
    await one.tap(receipt, "Send")
    await one.live(minutes=2)
    assert len(one.gmail.delivered) == 1 and one.gmail.held("drafts") == []


async def test_draft_that_cannot_be_removed_is_told(one):
    receipt = await save(one)
    one.gmail.fail("DELETE", 403)
    await one.tap(receipt, "Send")
    assert len(one.gmail.delivered) == 1 and "delete it from Drafts" in one.last.text
