"""Who the owner is: from which address and name a mail leaves, and whom a reply reaches."""

from tests.letters import ANN, OWNER, letter, own, read

SHOP = "shop@firm.example"
LIST = "choir@lists.example"
BO = "bo@example.net"


def last_sent(world):
    recipients, raw = world.mailbox.delivered[-1]
    return read(raw)["From"], list(recipients)


async def receive(world, raw, query, folder="inbox"):
    world.arrives(raw, folder, minutes=1)
    return await world.mail_id(query)


async def owed(world):
    return [item for item in (await world.tool("open_items"))["items"] if item["kind"] == "question"]


async def test_reply_leaves_from_the_address_that_was_written_to(sending):
    offer = letter("Offer", sender=f"The Shop <{SHOP}>", to=BO, verified=None)
    sending.arrives(offer, "sent", hours=1)
    parent = await receive(sending, letter("Re: Offer", "In March?", sender=BO, to=SHOP, parent=offer), "March")
    card = await sending.card("mail_compose", reply_to=parent, body="Gladly.")
    assert list(card.buttons) == ["Send", "Save draft", f"From {OWNER}", "Cancel"]
    await sending.tap(card, "Send")
    assert last_sent(sending) == (f"The Shop <{SHOP}>", [BO])
    await sending.live(minutes=2)
    assert len(sending.mailbox.held("sent")) == 2 and len(await sending.mails(query="Gladly")) == 1

    await sending.tap(await sending.card("mail_compose", reply_to=parent, body="Or April."), f"From {OWNER}")
    await sending.tap(sending.last, "Send")
    assert last_sent(sending) == (OWNER, [BO])


async def test_address_that_gmail_has_not_accepted_is_not_used(one):
    one.gmail.send_as[SHOP] = {"displayName": "The Shop"}
    parent = await receive(one, letter("Order", to=SHOP), "Order")
    card = await one.card("mail_compose", reply_to=parent, body="Gladly.")
    assert f"From: The Shop <{SHOP}>" in card.text
    one.gmail.send_as[SHOP] = {"verificationStatus": "pending"}
    await one.tap(card, "Send")
    assert one.gmail.delivered == [] and one.saying(f"can no longer send from {SHOP}")

    await one.send(f"/settings addresses {SHOP}")
    card = await one.card("mail_compose", reply_to=parent, body="Gladly.")
    assert f"From: {OWNER}\n" in card.text and f"written to {SHOP}, from which this mailbox cannot send" in card.text


async def test_reply_all_leaves_out_every_address_of_the_owners(one):
    one.gmail.send_as[SHOP] = {}
    await one.send("/settings addresses old@school.example")
    copied = f"{BO}, {SHOP}, old@school.example, catch@all.example"
    raw = letter("Hut", to="owner+hut@example.com", cc=copied, delivered_to="catch@all.example")
    await one.approve("mail_compose", reply_to=await receive(one, raw, "Hut"), body="Me.", reply_all=True)
    assert last_sent(one) == (OWNER, ["ann@example.org", BO])


async def test_name_comes_from_the_preference_or_the_owners_own_mail_and_never_from_a_scanner(one):
    one.arrives(own("Hello"), "sent", hours=3)
    one.arrives(letter("Scan", sender=f"Scanner <{OWNER}>", cc=BO, verified=None), "sent+inbox", hours=2)
    # Archived before it was first seen.
    one.arrives(letter("Fax", sender=f"Fax <{OWNER}>", to=BO, delivered_to=OWNER), "sent", hours=1)
    card = await one.card("mail_compose", to=[BO], subject="Hi", body="Hi.")
    assert f"From: Owner <{OWNER}>" in card.text and f"First mail to {BO}" in card.text
    assert await one.subjects(folder="sent") == ["Hello"]
    await one.send("/settings name Zoë Núñez")
    await one.approve("mail_compose", to=[BO], subject="Hi", body="Hi.")
    assert last_sent(one) == (f"Zoë Núñez <{OWNER}>", [BO])


async def test_contact_form_is_in_the_inbox_and_its_visitor_gets_the_reply(one):
    raw = letter("Enquiry", "Any slot?", sender=f"Form <{OWNER}>", reply_to=BO, verified=None)
    parent = await receive(one, raw, "Enquiry", "sent+inbox")
    assert "Enquiry" in await one.subjects(folder="inbox")
    card = await one.card("mail_compose", reply_to=parent, body="On Monday.")
    assert f"It came from {OWNER}, and names {BO} as its author." in card.text and "is not used" not in card.text
    await one.tap(card, "Send")
    assert last_sent(one) == (OWNER, [BO])


async def test_mail_with_a_copy_to_the_owner_is_stored_once(one):
    await one.approve("mail_compose", to=[BO], cc=[OWNER], subject="Minutes", body="Here.")
    await one.live(minutes=2)
    assert [each.get("sent_by_owner") for each in await one.mails(query="Minutes")] == [True]


async def test_lists_question_is_told_and_answered_to_its_author_or_the_list(gmail):
    headers = {"sender": f"Ann via Choir <{LIST}>", "to": LIST, "list_id": "<choir>", "list_post": f"<mailto:{LIST}>"}
    gmail.arrives(letter("Lift", "Could you take me along?", x_original_from=ANN, reply_to=LIST, **headers), minutes=1)
    await gmail.start(MAIL_TRIAGE="rules")
    await gmail.send("/mail_access send")
    [question] = await owed(gmail)
    parent = await gmail.mail_id("Lift")
    assert "Lift" in str(question)
    await gmail.approve("mail_compose", reply_to=parent, body="Yes.")
    assert last_sent(gmail) == (OWNER, ["ann@example.org"]) and await owed(gmail) == []

    await gmail.tap(await gmail.card("mail_compose", reply_to=parent, body="Two seats left."), "Reply to list")
    await gmail.tap(gmail.last, "Send")
    assert last_sent(gmail) == (OWNER, [LIST])


async def test_forged_mail_cannot_turn_the_reply_elsewhere(one):
    raw = letter("Invoice", verified=False, list_post="<mailto:ann@example.org>", reply_to="eve@example.net")
    card = await one.card("mail_compose", reply_to=await receive(one, raw, "Invoice"), body="Paid.")
    assert f"To: {ANN}\n" in card.text and "is not used: eve@example.net" in card.text
