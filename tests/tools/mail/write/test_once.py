"""A mail leaves exactly once, now or at its time, and its receipt is true."""

from datetime import timedelta

import pytest

from tests.fakes.smtp import STAGES
from tests.letters import ANN, letter, read
from tests.tools.mail.write.test_cards import text_of
from tests.world import unfenced

MAIL = {"to": [ANN], "subject": "Hi", "body": "Hello."}
AT_NINE = {"send_at": "2027-01-11T09:00"}


async def test_second_tap_and_second_request_send_nothing_more(sending):
    await sending.card("mail_compose", **MAIL)
    card = await sending.card("mail_compose", **MAIL)
    for _ in range(2):
        sending.telegram.tap(card, card.buttons["Send"])
    await sending.settle()
    await sending.restart()
    assert len(sending.mailbox.delivered) == len(sending.mailbox.held("sent")) == 1
    assert "Hello" not in str(rows := sending.sql("SELECT * FROM audit")) and "ann@" not in str(rows)
    assert "accepted: to 1, refused 0, files 0" in str(rows)


async def test_accepted_mail_whose_answer_is_lost_is_found_or_reported_unknown(sending):
    sending.mailbox.drop_next_send(after=True)
    await sending.approve("mail_compose", **MAIL)
    await sending.live(minutes=2)
    assert len(sending.mailbox.delivered) == 1
    assert ("🧾 Sent to" if sending.mailbox is sending.gmail else "Outcome unknown") in sending.last.text


async def test_unknown_mail_goes_again_only_on_the_button(sending):
    sending.mailbox.drop_next_send(after=False)
    await sending.approve("mail_compose", **MAIL)
    await sending.live(minutes=2)
    assert "Outcome unknown" in sending.last.text and not sending.mailbox.delivered
    assert (await sending.tap(sending.last, "Send again")).text.startswith("🧾 Sent to")
    assert len(sending.mailbox.delivered) == 1


async def test_send_again_looks_once_more_first(one):
    one.gmail.drop_next_send(after=True)
    card = await one.card("mail_compose", **MAIL)
    hidden = one.gmail.fail("GET /gmail/v1/users/me/messages", 200, {}, times=1000)
    await one.tap(card, "Send")
    await one.live(minutes=2)
    await one.jump(hours=5)
    hidden.times = 0
    assert (await one.tap(one.saying("Outcome unknown")[-1], "Send again")).text.startswith("🧾 Sent to")
    assert len(one.gmail.delivered) == 1


async def test_failure_before_sending_is_retried(one):
    one.gmail.fail("/messages/send", 429, {"error": {"code": 429}})
    await one.approve("mail_compose", **MAIL)
    await one.live(minutes=2)
    assert len(one.gmail.delivered) == 1 and one.saying("🧾 Sent to")


@pytest.mark.parametrize("provider", ["imap"], indirect=True)
async def test_refused_recipients_are_named(sending):
    sending.mailbox.refuse.add("gone@example.org")
    receipt = await sending.approve("mail_compose", **MAIL, cc=["gone@example.org"])
    assert receipt.text == f"🧾 Sent to {ANN}\nHi\n⚠️ Your mail server refused gone@example.org, who did not get it."
    assert (await sending.tool("pending"))["items"][0]["status"] == "partial"


async def test_sent_mail_is_in_its_thread_before_the_provider_lists_it(one):
    parent = await one.mail_id("Lunch")
    card = await one.card("mail_compose", reply_to=parent, body="It does.")
    one.gmail.fail("/history", 500, times=1000)
    await one.tap(card, "Send")
    assert unfenced((await one.tool("mail_read", id=parent))["items"][1]["text"]).startswith("It does.\n[Quoted")


async def test_scheduled_mail_is_frozen_survives_a_restart_and_is_listed(sending):
    await sending.approve("mail_compose", **MAIL, send_at="2027-01-13T09:00")
    await sending.send("/settings signature Added later")
    await sending.restart(down_for=timedelta(days=2))
    await sending.card("mail_compose", **MAIL | {"subject": "Other"})
    assert "Mail to ann@example.org: Hi (scheduled for Wed 13 Jan 09:00)" in (await sending.send("/pending")).text
    await sending.jump(minutes=59)
    assert not sending.mailbox.delivered
    await sending.jump(minutes=1)
    [(_, raw)] = sending.mailbox.delivered
    assert text_of(read(raw)) == "Hello." and sending.last.text.startswith("🧾 Sent to")


async def test_scheduled_mail_merges_with_its_twin_and_can_be_cancelled(one):
    for days in (0, 2):
        await one.jump(days=days)
        card = await one.card("mail_compose", **MAIL, send_at="2027-01-14T09:00")
        await one.tap(card, next(iter(card.buttons)))
    assert one.sql("SELECT state FROM proposals") == [("cancelled",)]
    await one.jump(days=1, hours=1)
    assert one.gmail.delivered == []


async def test_scheduled_mail_over_an_hour_late_asks_first(one):
    await one.approve("mail_compose", **MAIL, **AT_NINE)
    await one.restart(down_for=timedelta(hours=2, minutes=1))
    assert "within an hour of its time" in one.last.text and "Send at" not in one.last.text
    assert one.gmail.delivered == []
    await one.tap(one.last, "Send")
    assert len(one.gmail.delivered) == 1


@pytest.mark.parametrize(("headers", "asks"), [({}, True), ({"auto_submitted": "auto-replied"}, False)])
async def test_scheduled_reply_asks_first_if_a_reply_came(sending, headers, asks):
    sending.arrives(first := letter("Plan"), hours=1)
    await sending.approve("mail_compose", reply_to=await sending.mail_id("Plan"), body="Any news?", **AT_NINE)
    await sending.stop()
    sending.arrives(letter("Re: Plan", "Here it is.", parent=first, **headers))
    await sending.restart(down_for=timedelta(hours=1))
    assert (bool(sending.saying("A reply came")), len(sending.mailbox.delivered)) == (asks, 1 - asks)
    if asks:
        await sending.tap(sending.saying("A reply came")[0], "Send")
        assert len(sending.mailbox.delivered) == 1


async def test_scheduled_reply_waits_while_replies_cannot_be_seen(one):
    await one.approve("mail_compose", reply_to=await one.mail_id("Lunch"), body="Any news?", **AT_NINE)
    outage = one.gmail.fail("/history", 500, times=1000)
    await one.jump(hours=1)
    assert one.gmail.delivered == []
    outage.times = 0
    await one.jump(minutes=1)
    assert len(one.gmail.delivered) == 1


async def test_open_cards_and_scheduled_mails_are_capped(one, monkeypatch):
    monkeypatch.setattr("tools.core.actions.card_buttons.MOST_SCHEDULED", 1)
    monkeypatch.setattr("tools.core.actions.caps.MOST_OPEN", 1)
    await one.approve("mail_compose", **MAIL, **AT_NINE)
    await one.approve("mail_compose", **MAIL | {"body": "Two"}, **AT_NINE)
    assert "scheduled already" in one.last.text
    assert (await one.tool("mail_compose", **MAIL))["code"] == "blocked"


@pytest.mark.parametrize("provider", ["imap"], indirect=True)
async def test_connection_dropped_at_each_step_of_smtp(sending):
    told = {}
    for stage in STAGES:
        sending.mailbox.smtp.drop_next(stage)
        await sending.approve("mail_compose", **MAIL | {"subject": f"At-{stage}"})
        await sending.live(seconds=40)
        told[stage] = sending.saying(f"At-{stage}")[-1].text.startswith("🧾 Sent to")
    # Until the text is on its way, a drop is known to have sent nothing, so it is tried again.
    assert told == {"mail": True, "rcpt": True, "data": True, "content": False, "accepted": False, "quit": True}
    left = [read(raw)["Subject"] for _, raw in sending.mailbox.delivered]
    assert left == [f"At-{stage}" for stage in STAGES if stage != "content"]
    assert len(sending.saying("Outcome unknown")) == 2 and len(sending.mailbox.held("sent")) == 4


@pytest.mark.parametrize(("minutes", "silent"), [(60, True), (90, False)])
async def test_scheduled_mail_that_leaves_on_time_makes_no_sound(one, minutes, silent):
    await one.approve("mail_compose", **MAIL, **AT_NINE)
    await one.jump(minutes=minutes)
    assert one.last.text.startswith("🧾 Sent") and one.last.silent == silent
