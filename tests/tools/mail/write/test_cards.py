"""The card is the whole mail, and code sets its recipients and threading."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.letters import ANN, LOGIN, OWNER, letter, own, read
from tests.world import START
from tools.core.text.clean import clean
from tools.mail.letter import Person
from tools.mail.write import addresses, mime_out
from tools.mail.write.draft import Draft
from tools.mail.write.planner import plain_text

BOB = "bob@example.net"


def last_sent(world):
    recipients, raw = world.mailbox.delivered[-1]
    return list(recipients), read(raw)


def text_of(message):
    return message.get_body(("plain",)).get_content().replace("\r\n", "\n").strip()


async def receive(world, raw, query, folder="inbox"):
    world.arrives(raw, folder, minutes=1)
    return await world.mail_id(query)


async def test_reply_is_threaded_by_code_and_leaves_only_on_the_tap(sending):
    first = letter("Plan", "Shall we?")
    second = letter("Re: Plan", "Or Friday?", parent=first)
    sending.arrives(first, hours=1)
    parent = await receive(sending, second, "Friday")
    card = await sending.card("mail_compose", reply_to=parent, subject="Other", body="Thursday works.")
    assert f"From: {OWNER}\nTo: {ANN}\nSubject: Re: Plan\n\nThursday works." in card.text
    assert list(card.buttons) == ["Send", "Save draft", "Cancel"]
    await sending.send("yes")
    assert sending.mailbox.delivered == []

    receipt = await sending.tap(sending.last, "Send")
    assert receipt.text == f"🧾 Sent to {ANN}\nRe: Plan"
    recipients, mail = last_sent(sending)
    ids = [read(each)["Message-ID"] for each in (first, second)]
    assert (recipients, mail["Subject"], mail["In-Reply-To"]) == (["ann@example.org"], "Re: Plan", ids[1])
    assert mail["References"].split() == ids and text_of(mail).startswith("Thursday works.\n\nOn Monday")
    await sending.live(minutes=2)
    thread = (await sending.tool("mail_read", id=parent))["items"]
    assert [each.get("sent_by_owner") for each in thread] == [None, True, None]
    assert len(sending.mailbox.held("sent")) == 1
    if sending.mailbox is sending.gmail:
        assert len({mail.thread for mail in sending.gmail.mails.values() if mail.topic == "Plan"}) == 1


async def test_follow_up_on_the_owners_own_mail_goes_to_its_recipient(sending):
    parent = await receive(sending, own("Nabídka", to="Novák <n@example.org>"), "nabidka", "sent")
    await sending.approve("mail_compose", reply_to=parent, body="Ještě jednou: děkuji.")
    recipients, mail = last_sent(sending)
    assert (recipients, mail["To"], mail["Subject"]) == (["n@example.org"], "Novák <n@example.org>", "Re: Nabídka")
    assert mail["From"] == f"Owner <{OWNER}>" and text_of(mail).startswith("Ještě jednou: děkuji.\n\nOn Monday")


async def test_reply_to_and_cc_are_named_and_used_only_by_their_buttons(one):
    raw = letter("Offer", to=f"{OWNER}, {BOB}", cc="cy@example.net", reply_to="desk@elsewhere.example")
    card = await one.card("mail_compose", reply_to=await receive(one, raw, "Offer"), body="Yes.")
    assert f"To: {ANN}\nSubject" in card.text and f"Left out: {BOB}, cy@example.net" in card.text
    assert "Reply-To differs from its From, and is not used: desk@elsewhere.example" in card.text
    send = card.buttons["Send"]
    await one.tap(card, "Reply all")
    await one.tap(one.last, "Use Reply-To")
    one.telegram.tap(card, send)
    await one.settle()
    assert one.gmail.delivered == [] and list(one.last.buttons) == ["Send", "Save draft", "Cancel"]
    await one.tap(one.last, "Send")
    assert last_sent(one)[0] == ["desk@elsewhere.example", BOB, "cy@example.net"]


async def test_correction_replaces_the_card_that_the_owner_has_redrawn(one):
    parent = await receive(one, letter("Offer", cc=BOB), "Offer")
    first = await one.tool("mail_compose", reply_to=parent, body="Yes.")
    await one.tap(one.last, "Reply all")
    await one.card("mail_compose", reply_to=parent, body="No.", reply_all=True, replaces=first["proposal_id"])
    [open_card] = [message for message in one.chat if "Send" in message.buttons]
    assert f"Cc: {BOB}" in open_card.text and "No." in open_card.text


@pytest.mark.parametrize(
    ("to", "flag"),
    [
        ("ann@exаmple.org", "xn--exmple-4nf.org is not example.org"),
        ("ann@example.net", "you know ann@example.org"),
        ("ann lee <lee@other.test>", "you know ann@example.org"),
    ],
)
async def test_look_alikes_are_flagged(one, to, flag):
    await receive(one, own("Earlier"), "Earlier", "sent")
    card = await one.card("mail_compose", to=[to], body="Hello.")
    assert "First mail to" in card.text and f"Look-alike: {flag}" in card.text


async def test_only_new_recipients_are_flagged(one):
    await receive(one, own("Earlier"), "Earlier", "sent")
    card = await one.card("mail_compose", to=[" ANN@Example.org", "ann@example.org"], cc=[BOB, ANN], body="Hello.")
    assert f"To: {ANN}\nCc: {BOB}\n" in card.text and card.text.endswith(f"\n\n⚠️ First mail to {BOB}.")


@pytest.mark.parametrize(
    "fault",
    [
        {"subject": "Hi\r\nBcc: eve@example.net"},
        {"to": ["Ann"]},
        {"to": []},
        {"cc": [f"p{n}@example.org" for n in range(50)]},
        {"body": " \u200b\n"},
        {"send_at": "2027-01-10T09:00"},
        {"reply_to": "m_1", "forward": "m_1"},
    ],
)
async def test_bad_mail_is_refused_with_no_card_and_audited(one, fault):
    shown = len(one.chat)
    result = await one.tool("mail_compose", **{"to": [ANN], "subject": "Hi", "body": "Hello."} | fault)
    assert (result["code"], len(one.chat)) == ("invalid", shown)
    assert one.sql("SELECT outcome FROM audit WHERE action = 'mail_compose'") == [("refused: invalid",)]


async def test_hidden_mail_is_no_target(one):
    one.arrives(letter("Sign in", LOGIN))
    await one.send("/codes")
    [(sealed,)] = one.sql("SELECT id FROM mail WHERE verdict = 'sealed'")
    for mail_id in (sealed, "m_absent"):
        for how in ("reply_to", "forward"):
            result = await one.tool("mail_compose", to=[BOB], body="See.", **{how: mail_id})
            assert (result["code"], result["message"]) == ("not_found", "There is no such mail.")


async def test_card_of_a_mail_sealed_since_tells_the_model_nothing_and_forwards_nothing(one):
    card = await one.card("mail_compose", forward=await one.mail_id("Lunch"), to=[BOB], body="See.")
    await one.tap_under_more(await one.open_mail(), "Hide from assistant")
    assert "Lunch" not in str(await one.tool("pending", action="list"))
    assert "Not done" in (await one.tap(card, "Send")).text and one.gmail.delivered == []


async def test_long_mail_is_shown_whole_with_its_buttons_last(one):
    body = "\n".join(f"Line {n} with Ann <a@example.com> & Co 🙂" for n in range(300))
    shown = len(one.chat)
    await one.card("mail_compose", to=[ANN], body=body)
    parts = one.chat[shown:]
    assert body in "".join(part.text for part in parts)
    assert [bool(part.buttons) for part in parts] == [False] * (len(parts) - 1) + [True] and len(parts) > 2
    await one.tap(parts[-1], "Send")
    assert text_of(last_sent(one)[1]) == body


async def test_what_leaves_is_what_the_card_showed(one):
    await one.send("/settings signature Best,\nO. Wner")
    card = await one.card("mail_compose", to=[ANN], body="See [the plan](https://evil.example/a_(b)).\U000e0041\r\nBye")
    text = "See the plan (https://evil.example/a_(b)).\nBye\n\nBest,\nO. Wner"
    assert text in card.text
    await one.tap(card, "Send")
    assert text_of(last_sent(one)[1]) == text


_LINES = st.text(st.characters(exclude_categories=("C", "Z")) | st.sampled_from(' ,"\\=?:;('), max_size=150)


@given(_LINES | st.just("=?utf-8?q?a=0D=0ABcc:_eve@example.net?="), _LINES, st.text(min_size=1))
def test_any_subject_name_and_body_arrive_as_they_were_shown(subject, name, body):
    to, subject, body = addresses.sendable(Person("a@example.org", name)), clean(subject).strip(), plain_text(body)
    draft = Draft(sender=Person(OWNER), to=(to,), subject=subject, body=body)
    raw = mime_out.outgoing(draft, [], "marker", START).raw
    mail = read(raw)
    assert raw.isascii() and max(map(len, raw.split(b"\r\n"))) <= 998 and "Bcc" not in mail
    [got] = mail["To"].addresses
    assert (mail["Subject"] or "", got.addr_spec, got.display_name, text_of(mail)) == (
        subject,
        to.address,
        to.name,
        body,
    )


async def test_lone_name_with_a_comma_has_no_quotes(one):
    card = await one.card("mail_compose", to=['"Ray, Bob" <bob@example.net>'], body="Hello.")
    assert "To: Ray, Bob <bob@example.net>\n" in card.text


async def test_prefix_of_another_language_is_not_doubled(one):
    answer = await receive(one, letter("AW: Dach", "Passt das?"), "Dach")
    assert "Subject: AW: Dach\n" in (await one.card("mail_compose", reply_to=answer, body="Ja.")).text
    passed_on = await receive(one, letter("WG: Keller", "Schau mal."), "Keller")
    assert "Subject: Re: WG: Keller\n" in (await one.card("mail_compose", reply_to=passed_on, body="Ja.")).text
    assert "Subject: WG: Keller\n" in (await one.card("mail_compose", forward=passed_on, to=[BOB], body="Da.")).text


async def test_comma_in_a_name_does_not_read_as_another_recipient(one):
    card = await one.card("mail_compose", to=["Ray, Bob <bob@example.net>", "eva@example.net"], body="Hello.")
    assert 'To: "Ray, Bob" <bob@example.net>, eva@example.net\n' in card.text
