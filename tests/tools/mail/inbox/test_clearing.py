"""/inbox, and the acts under a mail."""

import json

import pytest

from tests.fakes.anthropic import call, say
from tests.letters import CODE, LOGIN, letter, own
from tests.tools.assist.test_open_items import INVITED, invitation

BOB = "Bob Ray <bob@example.net>"
ACTS = ["Reply", "Archive", "Snooze", "More"]
LIST = {"list_unsubscribe": "<mailto:leave@shop.example>", "list_id": "<offers.shop.example>"}


def judge(text):
    if "Subject: Offer" in text:
        return {"kind": "bulk"}
    if "?" in text:
        return {"kind": "needs_reply", "reason": "wants to know about the plan"}
    return {"kind": "fyi"}


@pytest.fixture
def desk(gmail):
    gmail.model.judge = judge
    gmail.arrives(own("Hello"), "sent", days=20)
    return gmail


def asked(world):
    return json.dumps(world.model.requests[-1]["messages"], ensure_ascii=False)


async def test_people_come_first_with_what_they_want_and_bulk_is_one_line(desk):
    desk.arrives(letter("Plan", "Is the plan ready?"), hours=9)
    desk.arrives(letter("Cold call", "Got a minute?", sender=BOB), hours=3)
    desk.arrives(letter("Parcel", sender="post@post.example", auto_submitted="auto-generated"), hours=1)
    for n in range(20):
        desk.arrives(letter(f"Offer {n}", sender=f"Shop {n % 5} <news@shop{n % 5}.example>", **LIST), minutes=n)
    world = await desk.start()
    inbox = await world.send("/inbox")
    heading, ann, bob, parcel, _, bulk = inbox.text.splitlines()
    assert heading == "Inbox: 2 need your reply" and ann.startswith("↩️ Ann Lee: wants to know about the plan")
    assert bob.startswith("↩️ Bob Ray (@example") and "Parcel" in parcel
    assert bulk == "📰 Bulk: 20 (Shop 0 4, Shop 1 4, Shop 2 4, 2 more senders)"
    assert list(inbox.buttons) == ["Ann Lee", "Bob Ray", "post@post.example", "📰 Bulk"]
    assert "Offer 0" in (await world.tap(inbox, "📰 Bulk")).text


async def test_long_inbox_has_at_most_six_buttons_and_reaches_every_mail(desk):
    for n in range(14):
        desk.arrives(letter(f"Note {n}", sender=f"Person {n} <p@p{n}.example>"), minutes=n)
    world = await desk.start()
    inbox = await world.send("/inbox")
    assert inbox.text.endswith("And 4 more.")
    reached = []
    while True:
        assert len(inbox.buttons) <= 6
        reached += [label for label in inbox.buttons if label.startswith("Person")]
        onward = [label for label in inbox.buttons if label == "More ›"]
        if not onward:
            break
        await world.tap(inbox, onward[0])
    assert reached == [f"Person {n}" for n in range(14)]


async def test_archiving_a_shown_mail_is_one_tap_and_no_call_and_the_next_is_there(either):
    first = either.arrives(letter("First"), hours=1)
    either.arrives(letter("Second", sender=BOB), hours=2)
    world = await either.start()
    shown = await world.open_mail()
    assert list(shown.buttons)[:4] == ACTS
    await world.tap(shown, "Archive")
    assert world.mailbox.folder_of(first) == "archive" and world.model.requests == []
    assert "Archived" in shown.text and world.last.text.startswith("Second") and world.last.silent
    await world.tap(world.last, "Archive")
    assert world.last.text == "✅ Nothing from the last 30 days is in the inbox."
    await world.tap(shown, "Undo")
    assert await world.subjects(folder="inbox") == ["First"]


async def test_archive_takes_along_that_senders_mail_in_the_thread_and_nobody_elses(desk):
    question = letter("Plan", "Is the plan ready?")
    hers = [desk.arrives(question, hours=4), desk.arrives(letter("Re: Plan", "No hurry.", parent=question), hours=3)]
    others = [
        desk.arrives(letter("Re: Plan", "And mine?", sender=BOB, parent=question), hours=2),
        desk.arrives(letter("Re: Plan", "Pay me.", verified=False, parent=question), hours=1),
    ]
    world = await desk.start()
    shown = await world.open_mail()
    assert "Is the plan ready?" in shown.text and "No hurry." in shown.text
    await world.tap(shown, "Archive 2")
    assert [world.gmail.folder_of(each) for each in (*hers, *others)] == ["archive", "archive", "inbox", "inbox"]


async def test_archive_that_is_not_allowed_says_so_and_leaves_the_mail_shown(desk):
    desk.arrives(letter("First"), hours=1)
    world = await desk.start()
    await world.send("/mail_access none")
    shown = await world.open_mail()
    await world.tap(shown, "Archive")
    assert "/mail_access" in world.last.text and shown.text.startswith("First")
    assert "Snoozed until" in (await world.tap(shown, "Snooze")).text


async def test_mail_is_closed_from_the_tap_and_open_again_if_archiving_is_given_up(desk):
    desk.arrives(letter("Plan", "Is the plan ready?"), hours=1)
    world = await desk.start()
    listing = await world.tap(await world.send("/open"), "Ann Lee")
    world.gmail.fail("odify", 429, times=99)
    await world.tap(listing, "Archive")
    [waiting] = world.saying("I keep trying")
    assert "↩️" not in listing.text + (await world.send("/inbox")).text
    await world.tap(waiting, "Cancel")
    assert "↩️ Ann Lee" in (await world.send("/open")).text


async def test_receipt_takes_the_place_of_no_message_that_vanishes(desk):
    desk.arrives(letter("Sign in", LOGIN, sender="id@bank.example"), hours=1)
    desk.arrives(letter("Second", sender=BOB), hours=2)
    world = await desk.start()
    shown = await world.open_mail()
    assert CODE in shown.text and "Reply" not in shown.buttons
    await world.tap(await world.tap(await world.tap(shown, "More"), "‹ Back"), "Archive")
    await world.jump(minutes=6)
    assert world.saying(CODE) == [] and world.saying("Archived") and world.saying("Second\nFrom")


async def test_later_mail_is_not_written_over_the_receipt_of_a_notice(desk):
    desk.model.judge = lambda text: {"kind": "important", "urgent": True}
    world = await desk.start()
    world.arrives(letter("Fire"))
    await world.mails()
    notice = await world.tap(world.saying("Fire")[0], "Archive")
    world.arrives(letter("Flood"))
    await world.mails()
    assert "Undo" in notice.buttons and "Flood" in world.last.text and world.last is not notice


async def test_answering_is_one_call_and_two_taps(desk):
    earlier = own("Plan", "Here is the first draft.")
    desk.arrives(earlier, "sent", hours=5)
    desk.arrives(letter("Re: Plan", "Is this final?", parent=earlier), hours=1)
    desk.arrives(letter("Second", sender=BOB), hours=2)
    world = await desk.start()
    await world.send("/mail_access send")
    world.model.will(call("mail_compose", reply_to=await world.mail_id("final"), body="It is.", last=True))
    await world.tap(await world.open_mail(), "Reply")
    assert "Is this final?" in asked(world) and "first draft" in asked(world) and "free_slots" not in asked(world)
    await world.tap(world.last, "Send")
    assert len(world.model.requests) == 1 and len(world.gmail.delivered) == 1
    assert world.last.text.startswith("Second")


@pytest.mark.parametrize("question", ["Can we meet on Thursday?", "Wann passt es dir?", "Когда вам удобно?"])
async def test_few_words_in_reply_to_a_shown_mail_are_one_call_with_the_owners_free_time(desk, question):
    desk.link_google()
    desk.google.add("Secret interview", "2027-01-15T09:00", "2027-01-15T13:00")
    desk.arrives(letter("Hi", question), hours=1)
    world = await desk.start()
    shown = await world.open_mail()
    world.model.will(call("mail_compose", reply_to=await world.mail_id("Hi"), body="Friday at two?", last=True))
    card = await world.send("yes, but Friday", reply_to=shown)
    assert len(world.model.requests) == 1 and "Friday at two?" in card.text
    assert question in asked(world) and "2027-01-15T13:00" in asked(world) and "interview" not in asked(world)


async def test_code_hands_over_no_mail_that_is_hidden_by_then(desk):
    desk.arrives(letter("Diagnosis", "Can we meet about the canary?"), hours=1)
    world = await desk.start()
    first = await world.open_mail()
    await world.tap_under_more(await world.open_mail(), "Hide from assistant")
    world.model.will(say("I cannot see it."), say("Nor now."))
    await world.tap(first, "Reply")
    await world.send("say yes", reply_to=first)
    assert "canary" not in asked(world) and "free_slots" not in asked(world)


async def test_what_code_handed_over_counts_as_read(desk):
    desk.arrives(letter("Plan", "Is the canary ready?"), hours=1)
    world = await desk.start()
    mail_id = await world.mail_id("canary")
    world.model.will(call("mail_organize", ids=[mail_id], action="snooze", until="2027-06-01", last=True), say("Hi."))
    await world.tap(await world.open_mail(), "Reply")
    assert list(world.last.buttons) == ["Snooze", "Cancel"]
    await world.tap_under_more(await world.open_mail(), "Hide from assistant")
    await world.send("hi")
    assert "canary" not in asked(world)


async def test_scheduled_reply_settles_its_mail_until_it_is_cancelled(desk):
    question = letter("Plan", "Is the plan ready?")
    desk.arrives(question, hours=2)
    desk.arrives(letter("Re: Plan", "And mine?", sender=BOB, parent=question), hours=1)
    world = await desk.start()
    await world.send("/mail_access send")
    await world.approve("mail_compose", reply_to=await world.mail_id("ready"), body="Yes.", send_at="2027-01-12T09:00")
    scheduled = world.last
    assert await world.subjects(kind="needs_reply") == ["Re: Plan"]
    assert "↩️ Ann" not in (await world.send("/open")).text + (await world.send("/inbox")).text
    await world.tap(scheduled, "Cancel")
    assert "↩️ Ann" in (await world.send("/open")).text


@pytest.mark.parametrize("how", [{"forward": None, "to": [BOB]}, {"reply_to": None, "to": [BOB]}])
async def test_scheduled_mail_to_someone_else_settles_nothing(desk, how):
    desk.arrives(letter("Plan", "Is the plan ready?"), hours=2)
    world = await desk.start()
    await world.send("/mail_access send")
    about = {name: value or await world.mail_id("ready") for name, value in how.items()}
    await world.approve("mail_compose", body="Do you know?", send_at="2027-01-12T09:00", **about)
    assert "Scheduled" in world.last.text and await world.subjects(kind="needs_reply") == ["Plan"]


async def test_invitation_is_answered_in_the_calendar_that_has_it(desk):
    desk.link_google()
    desk.arrives(invitation(), hours=1)
    world = await desk.start()
    event = world.google.add("Launch", "2027-01-13T10:00", "2027-01-13T11:00", **INVITED)
    await world.jump(minutes=1)
    shown = await world.open_mail()
    await world.tap(shown, "Decline")
    await world.tap(world.last, next(iter(world.last.buttons)))
    [stored] = [each for each in world.google.live() if each["id"] == event["id"]]
    assert [each["responseStatus"] for each in stored["attendees"] if each.get("self")] == ["declined"]
    assert world.last.text.startswith("Inbox") and world.model.requests == []
    assert "Accept" not in (await world.open_mail()).buttons


async def test_invitation_that_is_in_no_calendar_is_answered_by_mail(desk):
    desk.arrives(invitation(), hours=1)
    world = await desk.start()
    await world.send("/mail_access send")
    await world.tap(await world.open_mail(), "Accept")
    assert "changes no calendar" in world.last.text and world.gmail.delivered == []
    await world.tap(world.saying("I will be there")[0], "Send")
    assert len(world.gmail.delivered) == 1 and world.model.requests == []
