"""/open and the `open_items` tool: what waits stays in sight until it is closed."""

import json

import pytest

from tests.fakes.anthropic import call, say
from tests.fakes.google import ME
from tests.letters import LOGIN, OWNER, bounce, letter, own
from tests.world import ics

ALL_WELL = "✅ Nothing is waiting for you, and I could read everything."
BOB = "Bob Ray <bob@firm.example>"
DENTIST = {"title": "Dentist", "start": "2027-01-14T08:00", "end": "2027-01-14T09:00"}
INVITED = {
    "organizer": {"email": "ann@example.org"},
    "attendees": [{"email": "ann@example.org"}, {"email": ME, "self": True, "responseStatus": "needsAction"}],
}


async def listed(world):
    await world.send("/open")
    return next(each for each in reversed(world.chat) if "aiting" in each.text.partition("\n")[0])


async def act(world, name, label):
    return await world.tap(await world.tap(await listed(world), name), label)


async def arrive(world, raw, folder="inbox"):
    world.arrives(raw, folder)
    await world.jump(minutes=1)


@pytest.fixture
async def ruled(gmail):
    return await gmail.start(MAIL_TRIAGE="rules")


async def test_card_that_was_never_tapped_stays_until_its_time(linked):
    await linked.card("calendar_create", **DENTIST)
    await linked.jump(days=2)
    assert "Not tapped: New event: Dentist" in (await listed(linked)).text
    assert "Renew" in (await linked.send("/pending")).buttons
    await linked.jump(days=1, minutes=1)
    assert (await listed(linked)).text == ALL_WELL


async def test_lapsed_card_is_closed_by_dropping_it_or_by_asking_again(linked):
    await linked.card("calendar_create", **DENTIST)
    await linked.jump(days=1, minutes=1)
    assert (await act(linked, "Dentist", "Drop")).text == ALL_WELL
    await linked.tap(linked.last, "Undo")
    assert "Dentist" in (await listed(linked)).text
    await linked.approve("calendar_create", **DENTIST)
    assert (await listed(linked)).text == ALL_WELL


@pytest.mark.parametrize("when", ["09:00", "every day 09:00"])
@pytest.mark.parametrize("label", ["Done", "Drop"])
async def test_reminder_that_rang_stays_until_it_is_done_or_dropped(local, when, label):
    await local.send(f"/remind {when} call mum")
    assert (await listed(local)).text == ALL_WELL
    await local.jump(hours=1)
    await local.jump(hours=23)
    assert "⏰ call mum · rang yesterday 09:00" in (await listed(local)).text
    assert (await act(local, "call mum", label)).text == ALL_WELL
    await local.jump(hours=1)
    assert ("rang today" in (await listed(local)).text) == ("every" in when)


@pytest.mark.parametrize("cc", [{}, {"cc": BOB}])
async def test_answer_to_one_person_leaves_anothers_question_in_that_thread(ruled, cc):
    await arrive(ruled, first := letter("Offsite", "Can you book the room?", sender=BOB))
    await arrive(ruled, second := letter("Re: Offsite", "Which day?", parent=first))
    assert "Bob Ray (@firm․example): Offsite (also: Ann Lee)" in (await listed(ruled)).text
    await arrive(ruled, own("Re: Offsite", "Friday.", parent=second, **cc), "sent")
    text = (await listed(ruled)).text
    assert "Bob Ray" in text and "Ann" not in text and await ruled.subjects(kind="needs_reply") == ["Offsite"]
    await arrive(ruled, own("Re: Offsite", "Booked.", parent=first, to=BOB), "sent")
    assert (await listed(ruled)).text == ALL_WELL


async def test_only_the_one_who_was_asked_ends_a_wait(ruled):
    await arrive(ruled, asked := own("Quote", "How much?"), "sent")
    await ruled.tool("reminder_create", text="chase", in_minutes=60, unless_reply_to=await ruled.mail_id("quote"))
    await arrive(ruled, letter("Re: Quote", "Ten.", parent=asked, sender="x@evil.example"))
    await arrive(ruled, letter("Re: Quote", "Ten.", parent=asked, verified=False))
    await ruled.jump(hours=1)
    assert "No answer from Ann Lee: Quote" in (await listed(ruled)).text and ruled.saying("⏰ chase")
    await arrive(ruled, letter("Re: Quote", "Twelve.", parent=asked))
    assert "No answer from Ann Lee" not in (await listed(ruled)).text


async def test_question_does_not_lapse_with_the_window(either):
    either.arrives(letter("Lease", "Will you sign?"), days=29)
    either.arrives(letter("Chatter"), days=29)
    world = await either.start(MAIL_TRIAGE="rules")
    for _ in range(4):
        await world.jump(days=4)
    await world.restart()
    assert world.sql("SELECT count(*) FROM mail_texts") == [(1,)]
    await act(world, "Ann Lee", "Read")
    assert "Will you sign?" in world.last.text


async def test_bounce_is_told_at_once_and_stays_until_the_mail_is_sent_again(ruled):
    await arrive(ruled, sent := own("Keys", "Do you have them?", to="jon@firm.example"), "sent")
    await arrive(ruled, bounce(sent, "jon@firm.example"))
    notice = ruled.last
    assert notice.text.startswith("⚠️ Your mail to jon@firm.example did not arrive: no such mailbox.")
    assert not notice.silent and (await listed(ruled)).text.count("jon@firm.example") == 1
    ruled.model.will(say("Which address?"))
    await ruled.tap(notice, "Send to another address")
    assert "bounced" in ruled.model.heard
    await arrive(ruled, own("Keys", "Here they are.", to="john@firm.example"), "sent")
    assert (await listed(ruled)).text == ALL_WELL


async def test_delay_and_a_report_on_mail_that_was_never_sent_are_no_bounce(ruled):
    await arrive(ruled, sent := own("Keys", to="jon@firm.example"), "sent")
    await arrive(ruled, bounce(sent, "jon@firm.example", action="delayed", status="4.4.1"))
    await arrive(ruled, bounce(own("Pills"), "victim@other.example"))
    await arrive(ruled, bounce(own("Other"), "jon@firm.example", sender="x@evil.example"))
    assert not ruled.saying("did not arrive") and (await listed(ruled)).text == ALL_WELL


async def test_approved_mail_that_did_not_leave_stays_until_it_is_sent(ruled):
    await ruled.send("/mail_access send")
    mail = {"to": ["ann@example.org"], "subject": "Hi", "body": "Hello"}
    await ruled.approve("mail_compose", **mail, send_at="2027-01-11T09:00")
    await ruled.send("/mail_access drafts")
    await ruled.jump(hours=1)
    assert "Not done: Mail to ann@example.org: Hi" in (await listed(ruled)).text
    await ruled.send("/mail_access send")
    await ruled.approve("mail_compose", **mail)
    assert (await listed(ruled)).text == ALL_WELL


def invitation(method="REQUEST", text="Going?"):
    file = ics("UID:u1\nSUMMARY:Launch\nDTSTART:20270113T090000Z\nDURATION:PT1H", header=f"METHOD:{method}")
    return letter("Invitation: Launch", text, verified=None, files=[("invite.ics", "text/calendar", file.encode())])


async def test_invitation_is_one_item_and_its_mail_is_settled_by_the_answer(gmail):
    gmail.link_google()
    gmail.google.add("Launch", "2027-01-13T10:00", "2027-01-13T11:00", **INVITED)
    world = await gmail.start(MAIL_TRIAGE="rules")
    await arrive(world, invitation())
    assert (await listed(world)).text == "Waiting for you: 1\n📅 Invitation: Launch · Wednesday 10:00"
    await act(world, "Launch", "Accept")
    await world.tap(world.last, next(iter(world.last.buttons)))
    assert (await listed(world)).text == ALL_WELL and await world.mails(kind="needs_reply") == []


async def test_invitation_names_its_clash_before_it_is_answered(linked):
    linked.google.add("Launch", "2027-01-13T10:00", "2027-01-13T11:30", **INVITED)
    linked.google.add("Dentist", "2027-01-13T11:00", "2027-01-13T11:45")
    linked.google.add("Lunch", "2027-01-13T11:30", "2027-01-13T12:00")
    shown = await linked.tap(await listed(linked), "Launch")
    assert "⚠️ Clashes with Dentist, " in shown.text and "11:00–11:45" in shown.text and "Lunch" not in shown.text


async def test_invitation_that_is_in_no_calendar_is_settled_once_it_is_past(ruled):
    await arrive(ruled, invitation())
    assert "Invitation: Launch" in (await listed(ruled)).text
    await ruled.jump(days=2, hours=2)
    assert (await listed(ruled)).text == ALL_WELL and await ruled.mails(kind="needs_reply") == []


async def test_clash_can_be_left_as_it_is(linked):
    weekly = {"recurrence": ["RRULE:FREQ=DAILY"]}
    linked.google.add("Staff", "2027-01-12T10:00", "2027-01-12T11:00", **weekly)
    linked.google.add("Sam", "2027-01-12T10:30", "2027-01-12T11:30", **weekly)
    assert (await listed(linked)).text == "Waiting for you: 1\n📅 Clash tomorrow 10:30: Staff and Sam"
    await act(linked, "Sam", "Leave it")
    await linked.jump(days=9)
    assert (await listed(linked)).text == ALL_WELL


async def test_flood_is_one_line_behind_a_known_person_and_is_dropped_at_once(gmail):
    gmail.arrives(own("Earlier"), "sent", days=3)
    for n in range(13):
        gmail.arrives(letter(f"Offer {n}", "Interested?", sender=f"x{n}@flood.example"), hours=20 - n)
    gmail.arrives(letter("Dinner", "Coming?"), hours=1)
    world = await gmail.start(MAIL_TRIAGE="rules")
    assert (await listed(world)).text == (
        "Waiting for you: 14\n↩️ Ann Lee: Dinner\n↩️ x0@flood.example: Offer 0 · since yesterday (+12 more)"
    )
    assert (await act(world, "x0@flood.example", "Drop all 13")).text == "Waiting for you: 1\n↩️ Ann Lee: Dinner"
    await world.tap(world.last, "Undo")
    assert "14" in (await listed(world)).text


async def test_every_item_of_a_long_list_has_a_button_on_some_page(local):
    for n in range(23):
        await local.tool("reminder_create", text=f"Task {n}", due_date="2027-01-11")
    page = await listed(local)
    assert page.text.endswith("And 3 more.")
    seen = set()
    while True:
        assert len(page.buttons) <= 6
        seen |= {label for label in page.buttons if label.startswith("Task")}
        if not (onward := [label for label in page.buttons if label == "More ›"]):
            break
        await local.tap(page, onward[0])
    assert len(seen) == 23


async def test_what_could_not_be_read_is_never_all_well(gmail):
    gmail.link_google()
    world = await gmail.start()
    world.write_calendar("broken.ics", "not a calendar")
    outage = world.gmail.fail("/gmail", 503, times=float("inf"))
    text = (await listed(world)).text
    assert "broken.ics" in text and "Mail could not be read" in text and "✅" not in text
    assert "all well" not in (await world.send("/status")).text
    assert (await world.tool("open_items"))["status"] == "partial"
    outage.times = 0
    (world.workspace / "calendar" / "broken.ics").unlink()
    assert (await listed(world)).text == ALL_WELL


async def test_model_gets_the_list_without_a_trace_of_hidden_mail(gmail):
    gmail.model.judge = lambda text: {"kind": "nonsense" if "Canary two" in text else "needs_reply"}
    gmail.arrives(letter("Dinner", "Coming?", sender=BOB), hours=4)
    world = await gmail.start()
    before = await world.tool("open_items")
    await arrive(world, asked := letter("Canary one", "Well?"))
    await arrive(world, letter("Re: Canary one", LOGIN, parent=asked))
    await arrive(world, letter("Canary two", "Well?", sender=BOB))
    assert "Canary one" in (await listed(world)).text
    assert (await world.tool("open_items")) | {"request_id": ""} == before | {"request_id": ""}
    assert len((await world.tool("open_items", person="bob"))["items"]) == 1
    assert (await world.tool("open_items", person="Ann"))["items"] == []


async def test_model_gets_no_title_at_the_busy_level(linked):
    linked.google.add("Canary party", "2027-01-13T10:00", "2027-01-13T11:00", **INVITED)
    await linked.card("calendar_create", **DENTIST | {"title": "Canary dentist"})
    await linked.jump(days=1, minutes=1)
    assert json.dumps(await linked.tool("open_items")).count("Canary") == 2
    await linked.send("/calendar_access busy")
    told = json.dumps(await linked.tool("open_items"))
    assert "Invitation" in told and "Canary" not in told and "ann@" not in told


async def test_known_persons_question_stays_though_it_is_sealed_or_followed_by_another(ruled):
    await arrive(ruled, own("Earlier"), "sent")
    await arrive(ruled, first := letter("Lease", "Will you sign?"))
    await arrive(ruled, letter("Portal 482913", f"Did you get in? {LOGIN}", parent=first))
    await arrive(ruled, letter("Sign in", f"Was this you? {LOGIN}", sender="hello@shop.example"))
    assert (await listed(ruled)).text == "Waiting for you: 2\n↩️ Ann Lee: Lease (also: Portal •••)"
    assert (await ruled.tool("open_items"))["items"] == []


async def test_automatic_mail_that_needs_an_answer_and_an_unread_missed_deadline_stay(gmail):
    gmail.model.judge = lambda text: (
        {"kind": "needs_reply"} if "sign" in text else {"kind": "important", "deadline": "2027-01-12"}
    )
    world = await gmail.start()
    await arrive(world, letter("Please sign", sender="x@forms.example", auto_submitted="auto-generated"))
    await arrive(world, letter("Tax", sender="x@tax.example", verified=None))
    await world.jump(days=9)
    text = (await listed(world)).text
    assert "Please sign" in text and "was due Tue 12 Jan" in text


async def test_firms_desk_is_answered_by_anyone_there(ruled):
    await arrive(ruled, asked := own("Quote", "How much?", to="info@shop.example"), "sent")
    await arrive(ruled, letter("Re: Quote", "Ten.", parent=asked, sender="tom@shop.example"))
    assert (await listed(ruled)).text == ALL_WELL


async def test_bounce_of_a_hidden_recipient_counts_and_a_forward_to_another_does_not_mend_it(ruled):
    await arrive(ruled, sent := own("Keys"), "sent")
    await arrive(ruled, bounce(sent, "jon@firm.example"))
    await arrive(ruled, own("Fwd: Keys", to=BOB, parent=sent), "sent")
    assert "jon@firm.example did not arrive" in (await listed(ruled)).text


async def test_invitation_is_closed_by_its_cancellation_or_by_ignoring_it(gmail):
    gmail.link_google()
    gmail.google.add("Win", "2027-01-12T10:00", "2027-01-12T11:00", recurrence=["RRULE:FREQ=DAILY"], **INVITED)
    world = await gmail.start(MAIL_TRIAGE="rules")
    await arrive(world, invitation())
    await arrive(world, invitation("CANCEL", "Off."))
    assert (await act(world, "Win", "Ignore")).text == ALL_WELL


async def test_reminder_from_a_mail_is_hidden_from_the_model_with_that_mail(gmail):
    gmail.model.judge = lambda text: {
        "kind": "important",
        "reason": "has a canary to be paid",
        "deadline": "2027-01-13",
    }
    world = await gmail.start()
    await arrive(world, letter("Bill"))
    await world.tap(world.last, "Add")
    await world.tap_under_more(await world.open_mail(), "Hide from assistant")
    await world.jump(days=1, hours=2)
    world.model.will(call("open_items"), call("reminder_list"), say("Nothing."))
    await world.send("what is this?", reply_to=world.saying("From a mail")[0])
    assert world.last.text == "Nothing." and "canary" not in json.dumps(world.model.requests)


async def test_mail_with_a_copy_to_the_owner_is_no_question_to_them_and_its_bounce_counts(ruled):
    sent = own("Notice", "Could you confirm?", to="jon@firm.example", cc=OWNER)
    await arrive(ruled, sent, "sent+inbox")
    assert (await listed(ruled)).text == ALL_WELL
    await arrive(ruled, bounce(sent, "jon@firm.example"))
    assert "jon@firm.example did not arrive" in (await listed(ruled)).text


async def test_note_to_the_owners_other_address_awaits_no_answer(ruled):
    await ruled.send("/settings addresses me@work.example")
    await arrive(ruled, own("Note", "Did I lock the door?", to="me@work.example"), "sent")
    assert (await listed(ruled)).text == ALL_WELL
