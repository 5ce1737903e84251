"""Sorting new mail, and what is pushed."""

from datetime import date

import pytest

from tests.fakes.anthropic import say
from tests.letters import CODE, LOGIN, OWNER, letter, own
from tools.mail.letter import Head, Letter
from tools.mail.triage.deadlines import find_deadline
from tools.mail.triage.rules import by_rules

LIST = {"list_unsubscribe": "<https://news.example.com/leave>"}


async def make_ann(world, label):
    await world.tap_under_more(await world.open_mail(), label)


async def pushed(world, *letters):
    before = len(world.chat)
    for raw in letters:
        world.arrives(raw)
    await world.jump(minutes=1)
    return [message.text for message in world.chat[before:]]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Payment is due on 15 January 2027.", "2027-01-15"),
        ("Reply by Friday, Jan 22nd", "2027-01-22"),
        ("DEADLINE: 2027-03-01", "2027-03-01"),
        ("send it by 5pm tomorrow", "2027-01-12T17:00"),
        ("I need it by Friday", "2027-01-15"),
        ("by end of day", "2027-01-11"),
        ("valid until 3 September", "2027-09-03"),
        ("due 01/02/2027", None),
        ("due 31 February", None),
        ("it was due on 5 January", None),
        ("written by 3 mayors", None),
    ],
)
def test_deadline_is_read_or_left_alone(text, expected):
    assert find_deadline(text, date(2027, 1, 11)) == expected


async def test_rules_sort_mail_and_people_written_to_rank_higher(gmail):
    mails = [
        letter("Question", "Can you come?", sender="bob@example.net"),
        letter("Copied", "Can you come?", sender="bob@example.net", to="x@example.net", cc="owner@example.com"),
        letter("Link", "See https://example.net/a?b=c", sender="bob@example.net"),
        letter("Sale", "Want shoes?", sender="shop@example.net", **LIST),
        letter("Known", "I am back."),
        letter("Forged", "I am back.", verified=False),
    ]
    for hours, raw in enumerate(mails):
        gmail.arrives(raw, hours=hours)
    gmail.arrives(own("Hello"), "sent", days=200)
    world = await gmail.start(MAIL_TRIAGE="rules")
    assert [each["kind"] for each in await world.mails()] == ["needs_reply", "fyi", "fyi", "bulk", "important", "fyi"]


@pytest.mark.parametrize("triage", ["rules", "model"])
async def test_deadline_in_the_html_is_found_when_the_plain_part_is_a_stub(gmail, triage):
    gmail.model.judge = lambda text: {"kind": "important", "deadline": "2027-01-20" if "20 January" in text else ""}
    html = "<p>Dear customer, your policy needs renewing.</p><p>Please pay by 20 January 2027 to stay covered.</p>"
    gmail.arrives(letter("Your policy", "View this email in a browser.", html=html))
    [mail] = await (await gmail.start(MAIL_TRIAGE=triage)).mails()
    assert (mail["kind"], mail["deadline"]) == ("important", "2027-01-20")


async def test_needs_reply_and_waiting_clear_when_the_answer_comes(gmail):
    gmail.model.judge = lambda text: {"kind": "needs_reply" if "?" in text else "fyi", "reason": "Asks\nfor a day."}
    theirs, mine = letter("Dinner", "When?"), own("Quote", "How much?")
    gmail.arrives(theirs, hours=5)
    gmail.arrives(mine, "sent", hours=4)
    gmail.arrives(letter("Re: Quote", "Away.", parent=mine, auto_submitted="auto-replied"), hours=3)
    world = await gmail.start()
    assert [each["reason"] for each in await world.mails(kind="needs_reply")] == ["<outside>Asks for a day.</outside>"]
    assert await world.subjects(kind="waiting") == ["Quote"]
    world.arrives(own("Re: Dinner", "Friday.", parent=theirs), "sent")
    world.arrives(letter("Re: Quote", "Ten.", parent=mine))
    assert await world.mails(kind="needs_reply") == await world.mails(kind="waiting") == []


async def test_only_new_urgent_mail_is_pushed_and_never_forged_or_the_backfill(gmail):
    gmail.model.judge = lambda text: {"kind": "important", "urgent": "Now" in text, "deadline": "2027-01-11T17:00"}
    gmail.arrives(letter("Now, from before"), minutes=1)
    world = await gmail.start()
    assert not world.saying("from before")
    quiet = letter("Later"), letter("Now, forged", verified=False), letter("Now", LOGIN)
    assert await pushed(world, *quiet) == []
    assert await pushed(world, letter("Now: the roof")) == [
        "❗ Ann Lee <ann@example.org>\nNow: the roof\nFor the record.\nDue: Monday 11 Jan 2027 17:00"
    ]
    notice = world.last
    assert list(notice.buttons) == ["Read", "Reply", "Archive", "Snooze", "More"]
    world.model.will(say("Let me look."))
    await world.send("answer her", reply_to=notice)
    opening = str(world.model.requests[-1]["messages"][0])
    assert await world.mail_id("roof") in opening and "roof" not in opening
    [burst] = await pushed(world, *(letter(f"Now {n}") for n in range(9)))
    assert burst.count("Now") == 1


async def test_vip_is_pushed_only_when_verified_and_even_with_the_model_down(gmail):
    gmail.arrives(letter("First"), hours=1)
    world = await gmail.start()
    await make_ann(world, "VIP")
    world.model.error(529, "overloaded_error", times=float("inf"))
    assert await pushed(world, letter("Unverified", verified=None), letter("Forged", verified=False)) == []
    assert await pushed(world, letter("Lunch")) == ["⭐ Ann Lee <ann@example.org>\nLunch"]
    await world.jump(minutes=2)
    [sealed] = await pushed(world, letter(f"Code {CODE}", LOGIN))
    assert CODE not in sealed


async def test_muted_sender_is_bulk_and_silent_until_undone(gmail):
    gmail.arrives(letter("First", "Coming?"), hours=1)
    world = await gmail.start(MAIL_TRIAGE="rules")
    await make_ann(world, "Mute")
    receipt = world.last
    assert await pushed(world, letter("Urgent")) == [] and await world.subjects(kind="bulk") == ["Urgent", "First"]
    await world.tap(receipt, "Undo")
    assert await world.subjects(kind="needs_reply") == ["First"]


@pytest.mark.parametrize("triage", ["model", "rules"])
async def test_list_mail_is_judged_by_what_it_says(gmail, triage):
    gmail.model.judge = lambda text: {"kind": "bulk"} if "sale" in text else {"kind": "important", "urgent": True}
    world = await gmail.start(MAIL_TRIAGE=triage)
    assert await pushed(world, letter("Our sale closes today", sender="shop@shop.example", **LIST)) == []
    for subject, sender in (("School closes at noon today", "school"), ("Your flight is cancelled", "air")):
        await world.jump(minutes=3)
        [notice] = await pushed(world, letter(subject, sender=f"office@{sender}.example", **LIST))
        assert subject in notice


async def test_list_mail_can_need_a_reply_and_a_vips_is_pushed(gmail):
    gmail.model.judge = lambda text: {"kind": "needs_reply" if "Trip" in text else "fyi"}
    gmail.arrives(letter("Trip", "Who can drive?", **LIST), hours=1)
    world = await gmail.start()
    assert await world.subjects(kind="needs_reply") == ["Trip"]
    await world.tap_under_more(await world.open_mail(), "VIP")
    [notice] = await pushed(world, letter("Minutes", **LIST))
    assert notice.startswith("⭐")


@pytest.mark.parametrize("triage", ["model", "rules"])
async def test_nod_and_a_colleagues_own_deadline_are_not_the_owners_concern(gmail, triage):
    gmail.model.judge = lambda text: {"deadline": "2027-01-13"}
    gmail.arrives(own("Earlier"), "sent", days=1)
    gmail.arrives(letter("Re: Plan", "+1", to="bob@example.org", cc=OWNER), hours=2)
    gmail.arrives(letter("Re: Date", "+1", to=f"bob@example.org, {OWNER}"), hours=2)
    gmail.arrives(letter("Update", "I will have the draft done by Wednesday."), hours=1)
    world = await gmail.start(MAIL_TRIAGE=triage)
    assert await world.subjects(kind="important") == ["Update"]
    assert not any("deadline" in each for each in await world.mails())
    assert "Nothing is waiting" in (await world.send("/open")).text


async def test_strangers_urgent_flood_does_not_hide_a_known_persons(gmail):
    gmail.model.judge = lambda text: {"kind": "important", "urgent": True}
    gmail.arrives(own("Earlier"), "sent", days=1)
    world = await gmail.start()
    [burst] = await pushed(world, *(letter(f"Act {n}", sender=f"x{n}@flood.example") for n in range(13)))
    assert burst.count("Act") == 2
    await world.jump(minutes=3)
    [notice] = await pushed(world, letter("The roof"))
    assert "The roof" in notice


@pytest.mark.parametrize("reason", ["You have reached your specified API usage limits.", "Something new."])
async def test_refused_checks_are_told_use_up_nothing_and_go_on_by_themselves(gmail, reason):
    world = await gmail.start()
    refusal = world.model.error(400, "invalid_request_error", reason, times=float("inf"))
    world.arrives(letter("Lease"))
    await world.live(minutes=45)
    assert len(world.saying("New mail is not being checked")) == 1
    assert (await world.tool("mail_search", query="lease"))["status"] == "partial"
    refusal.times = 0
    await world.live(minutes=11)
    assert await world.subjects(query="lease") == ["Lease"] and world.saying("works again")


async def test_mail_whose_checks_are_used_up_is_tried_again_without_a_restart(gmail):
    gmail.model.judge = lambda text: {"kind": "nonsense"}
    world = await gmail.start()
    world.arrives(letter("Lease"))
    await world.jump(minutes=1)
    world.model.judge = lambda text: {}
    await world.stride(hours=2)
    assert world.sql("SELECT verdict FROM mail") == [("open",)]


async def test_small_model_that_takes_no_effort_is_asked_without(gmail):
    gmail.arrives(letter("Lease"), hours=1)
    assert await (await gmail.start(SMALL_MODEL="claude-haiku-4-5")).subjects() == ["Lease"]


@pytest.mark.parametrize(
    ("text", "deadline"),
    [
        ("We must receive the signed form by Friday.", "2027-01-15"),
        ("I am afraid the form is due by Friday.", "2027-01-15"),
        ("I will cancel it unless it is paid by Friday.", "2027-01-15"),
        ("Send it by tomorrow 09:00.", "2027-01-12T09:00"),
        ("It is due by 5pm on Friday.", "2027-01-15T17:00"),
        ("I'll send you the plan by Friday.", None),
        ("She has to file it by Friday.", None),
    ],
)
def test_rules_keep_the_owners_deadlines_with_their_time(text, deadline):
    assert by_rules(Letter(Head(), text), own=False, owner=OWNER, day=date(2027, 1, 11)).deadline == deadline
