"""Attachments come from the owner or from a forwarded mail, and all of them go or nothing does."""

from tests.fakes.anthropic import say
from tests.letters import ANN, CODE, LOGIN, letter, read

PDF = b"%PDF-1.4 \x00\xff\n\r ticket"


def files_sent(world):
    mail = read(world.mailbox.delivered[-1][1])
    return [(part.get_filename(), part.get_payload(decode=True)) for part in mail.iter_attachments()]


async def attach(world, card, name, content):
    world.telegram.document(name, content, reply_to=card)


async def test_owner_attaches_files_by_replying_and_a_correction_keeps_them(sending):
    first = await sending.tool("mail_compose", to=[ANN], subject="Scan", body="Here.")
    card = sending.last
    for name in ("Smlouva č. 1.pdf", "two.ics"):
        await attach(sending, card, name, PDF)
        await sending.settle()
    await sending.card("mail_compose", to=[ANN], subject="Scan", body="Here you are.", replaces=first["proposal_id"])
    [card] = [message for message in sending.chat if "Send" in message.buttons]
    assert "📎 Smlouva č. 1.pdf (1 kB)\n📎 two.ics" in card.text
    await sending.tap(card, "Send")
    assert files_sent(sending) == [("Smlouva č. 1.pdf", PDF), ("two.ics", PDF)]
    await sending.jump(days=9)
    assert sending.sql("SELECT * FROM mail_files") == []


async def test_files_can_be_removed_and_a_missing_one_stops_the_mail(one):
    await attach(one, await one.card("mail_compose", to=[ANN], body="Here."), "a.pdf", PDF)
    await one.settle()
    await one.tap(one.last, "Remove my files")
    assert "📎" not in one.last.text
    await attach(one, one.last, "a.pdf", PDF)
    await one.settle()
    one.sql("DELETE FROM mail_files")
    assert "no longer available" in (await one.tap(one.last, "Send")).text and one.gmail.delivered == []


async def test_file_of_a_scheduled_mail_is_kept_for_it(one):
    await attach(one, await one.card("mail_compose", to=[ANN], body="Here.", send_at="2027-01-31T08:00"), "a.pdf", PDF)
    await one.settle()
    await one.tap(one.last, "Send as scheduled")
    await attach(one, one.last, "late.pdf", PDF)
    await one.jump(days=10)
    assert one.saying("the file is not attached")
    await one.jump(days=10)
    assert files_sent(one) == [("a.pdf", PDF)]


async def test_forward_shows_and_carries_the_original_and_its_attachments(sending):
    sending.arrives(letter("Ticket", "Seat 4A.", files=[("pass.pdf", "application/pdf", PDF)]))
    card = await sending.card("mail_compose", forward=await sending.mail_id("Ticket"), to=["b@example.net"], body="FYI")
    assert all(each in card.text for each in ("Subject: Fwd: Ticket", f"From: {ANN}", "Seat 4A.", "📎 pass.pdf"))
    await sending.tap(card, "Send")
    mail = read(sending.mailbox.delivered[-1][1])
    assert files_sent(sending) == [("pass.pdf", PDF)] and "Seat 4A." in mail.get_body().get_content()
    assert "In-Reply-To" not in mail


async def test_forward_whose_original_is_gone_is_not_sent(sending):
    handle = sending.arrives(letter("Ticket", files=[("pass.pdf", "application/pdf", PDF)]))
    card = await sending.card("mail_compose", forward=await sending.mail_id("Ticket"), to=["b@example.net"], body="FYI")
    sending.mailbox.erase(handle)
    assert "no longer available" in (await sending.tap(card, "Send")).text and not sending.mailbox.delivered


async def test_very_long_mail_is_forwarded_as_a_file(one):
    one.arrives(raw := letter("Terms", "Some clause.\n" * 3000))
    await one.approve("mail_compose", forward=await one.mail_id("Terms"), to=["b@example.net"], body="FYI")
    assert files_sent(one) == [("forwarded.eml", raw)]


async def test_too_much_to_carry_is_refused(one, monkeypatch):
    monkeypatch.setattr("tools.mail.write.draft.LARGEST_FILES", len(PDF))
    one.arrives(letter("Ticket", files=[("pass.pdf", "application/pdf", PDF + b"!")]))
    result = await one.tool("mail_compose", forward=await one.mail_id("Ticket"), to=[ANN], body="FYI")
    assert "over what a mail can carry" in result["message"]
    await attach(one, await one.card("mail_compose", to=[ANN], body="Here."), "a.pdf", PDF + b"!")
    await one.settle()
    assert "over what a mail can carry" in one.last.text and one.sql("SELECT * FROM mail_files") == []


async def test_mail_sent_as_a_file_is_ingested_unverified_and_can_be_answered(one):
    one.model.will(say("It is about a boiler."))
    one.telegram.document("Boiler.EML", letter("Boiler", "Come on Friday.", files=[("a.txt", "text/plain", b"Bill")]))
    await one.settle()
    assert "Come on Friday." in one.model.heard
    [mail] = await one.mails(query="Boiler")
    assert mail["sender_check"] == "unknown"
    assert "Bill" in (await one.tool("mail_read", id=mail["id"], attachment="1"))["items"][0]["text"]
    assert "Re: Boiler" in (await one.card("mail_compose", reply_to=mail["id"], body="Fine.")).text


async def test_mail_sent_as_a_file_is_sealed_like_any_other(one):
    one.model.otherwise = say("I cannot see it.")
    one.telegram.document("mail.eml", letter("Sign in", LOGIN))
    await one.settle()
    assert one.saying("That mail is sealed") and CODE not in one.model.everything
    assert CODE in (await one.send("/codes")).text
