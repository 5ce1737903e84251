"""Promises in both directions: from the check of a mail, to the open items, to the mail that keeps them."""

import json

import pytest

from tests.fakes.anthropic import call, say
from tests.letters import LOGIN, OWNER, letter, newsletter, own
from tests.world import unfenced

BOB = "Bob Ray <bob@example.net>"
PLAN = "I’ll send the on-call plan by Tuesday."
FORECAST = "You'll have it on Wednesday."
LATE = "Sorry, you'll have it on Friday."
PROMISED = {
    PLAN: {"what": "the on-call plan", "due": "2027-01-12", "quote": "I'll send the on-call plan by Tuesday"},
    FORECAST: {"what": "the forecast", "due": "2027-01-13", "quote": FORECAST},
    LATE: {"what": "the forecast", "due": "2027-01-15", "quote": LATE},
}
ASKED = own("Numbers", "Can you send the forecast?")
ANSWER = letter("Re: Numbers", FORECAST, parent=ASKED)
MINE = own("On-call", PLAN)


def judge(text):
    """It takes quoted words for the sender's own, as a weak model would."""
    return {
        "kind": "needs_reply" if "Can you" in text.partition("Quoted from")[0] else "fyi",
        "promises": [claim for words, claim in PROMISED.items() if words in text],
        "delivers": text.partition("Here is ")[2].partition(".")[0],
    }


@pytest.fixture
def box(gmail):
    gmail.model.judge = judge
    return gmail


@pytest.fixture
async def both(box):
    box.arrives(ASKED, "sent", hours=3)
    box.arrives(ANSWER, hours=2)
    box.arrives(MINE, "sent", hours=1)
    return await box.start()


async def comes(world, raw, folder="inbox"):
    await world.jump(minutes=1)
    world.arrives(raw, folder)
    await world.jump(minutes=5)


async def promises(world):
    items = (await world.tool("open_items", person="ann"))["items"]
    return [unfenced(item["text"]) for item in items if "promise" in item["kind"]]


async def test_promise_each_way_is_an_open_item_at_no_further_call(both):
    listing = await both.send("/open")
    assert listing.text.splitlines()[1:] == [
        "🤝 You promised Ann Lee the on-call plan for tomorrow",
        "⏳ Ann Lee promised the forecast for Wednesday",
    ]
    assert len(both.model.small_requests) == 3 and both.model.requests == []
    await both.tap(listing, "⏳ Ann Lee")
    assert f"“{FORECAST}”" in listing.text and list(listing.buttons) == ["Read", "Chase", "Got it", "Drop", "‹ Back"]
    await both.tap(listing, "Got it")
    assert len(await promises(both)) == 1
    await both.tap(both.saying("Promise kept")[0], "Undo")
    assert len(await promises(both)) == 2


@pytest.mark.parametrize(
    "raw",
    [
        letter("Re: On-call", f"Thanks!\n\nOn Mon, 11 Jan 2027 at 07:00, Owner <{OWNER}> wrote:\n> {PLAN}"),
        letter("Re: On-call", f"> {PLAN}\nGood.\n> And the rota?\nThat too."),
        letter("Fwd: Numbers", f"See below.\n\n---------- Forwarded message ---------\nFrom: {BOB}\n\n{FORECAST}"),
        letter("Fwd: Numbers", FORECAST),
        letter("Numbers", FORECAST, to=BOB, cc=OWNER),
        letter("Numbers", FORECAST, verified=False),
        letter("Numbers", FORECAST, auto_submitted="auto-replied"),
        letter("An offer", FORECAST, sender=BOB),
        newsletter("Shop", FORECAST),
    ],
    ids=["quoted", "between", "forwarded", "bare forward", "to another", "forged", "robot", "stranger", "bulk"],
)
async def test_no_promise_is_taken_from_words_that_bind_nobody_to_the_owner(box, raw):
    box.arrives(own("Hello"), "sent", days=2)
    box.arrives(raw, hours=1)
    world = await box.start()
    assert len(world.model.small_requests) == 2 and world.sql("SELECT * FROM promises") == []


async def test_promisers_later_mail_closes_it_silently_and_undo_holds(both):
    await comes(both, letter("Re: Numbers", "Here is the Q1 forecast.", parent=ANSWER))
    await comes(both, own("Rota", "Here is the on-call plan."), "sent")
    theirs, mine = both.saying("Promise kept")
    assert theirs.silent and "Ann Lee promised the forecast" in theirs.text and "Rota" in mine.text
    assert await promises(both) == []
    await both.tap(theirs, "Undo")
    await comes(both, letter("Other", "Here is a photo."))
    assert await promises(both) == ["Ann Lee promised the forecast for Wednesday"]


@pytest.mark.parametrize(
    ("raw", "folder"),
    [
        (letter("Re: Numbers", "Here is the forecast.", sender=BOB, parent=ANSWER), "inbox"),
        (letter("Re: Numbers", "Here is the forecast.", verified=False, parent=ANSWER), "inbox"),
        (letter("Re: On-call", "Here is the on-call plan.", sender=OWNER, to="ann@example.org", parent=MINE), "inbox"),
        (own("Re: On-call", "Here is the on-call plan.", to=BOB, parent=MINE), "sent"),
    ],
    ids=["another", "forged", "forged as the owner", "sent to another"],
)
async def test_no_other_mail_closes_it(both, raw, folder):
    await comes(both, raw, folder)
    assert len(await promises(both)) == 2 and both.saying("Was this it?") == []


@pytest.mark.parametrize(
    "raw",
    [
        letter("Re: Numbers", "Here is the forecast.", verified=None, parent=ANSWER),
        letter("Re: Numbers", "Here is a spreadsheet.", parent=ANSWER),
        letter("Weekend", "Here is the weather forecast."),
    ],
    ids=["unverified", "other words", "other thread"],
)
async def test_in_doubt_it_asks_once(both, raw):
    await comes(both, raw)
    await comes(both, letter("Re: Numbers", "Here is a chart.", parent=ANSWER))
    [question] = both.saying("Was this it?")
    assert question.silent and len(await promises(both)) == 2
    await both.tap(question, "Yes")
    assert len(await promises(both)) == 1


async def test_new_date_moves_the_promise(both):
    await comes(both, letter("Re: Numbers", LATE, parent=ANSWER))
    assert (await promises(both))[1:] == ["Ann Lee promised the forecast for Friday"]


async def test_button_from_before_a_new_date_closes_the_promise_as_it_stands(both):
    detail = await both.tap(await both.send("/open"), "⏳ Ann Lee")
    await comes(both, letter("Re: Numbers", LATE, parent=ANSWER))
    await both.tap(detail, "Got it")
    assert await promises(both) == ["You promised Ann Lee the on-call plan for tomorrow"]


async def test_new_date_in_words_moves_the_promise(both):
    await both.tool("promise", who="ann", what="forecast", due="2027-01-15T11:00-05:00")
    receipt = both.last
    assert (await promises(both))[1:] == ["Ann Lee promised the forecast for Friday 17:00"]
    await both.tap(receipt, "Undo")
    assert (await promises(both))[1:] == ["Ann Lee promised the forecast for Wednesday"]


async def test_switched_off_it_does_not_nudge_about_what_it_no_longer_follows(both):
    await both.send("/settings promises off")
    await both.jump(hours=31)
    assert both.saying("You promised") == [] and len(await promises(both)) == 2


async def test_reminder_on_a_mail_that_is_sealed_later_reaches_no_model(both):
    [(mail,)] = both.sql("SELECT mail FROM promises WHERE NOT mine")
    [task] = (await both.tool("reminder_create", text="zebra", mail=mail))["items"]
    await comes(both, letter("Re: Numbers", LOGIN, parent=ANSWER))
    assert "zebra" not in str(await both.tool("reminder_update", id=task["id"], due_date="2027-01-12"))
    await both.send("/todo")
    await both.tap(await both.send("/todo"), "Done 1")
    await both.tap(both.saying("Task done")[0], "Undo")
    shown = both.saying("zebra")
    for message in shown:
        both.model.will(say("I cannot see it."))
        await both.send("what is this?", reply_to=message)
        assert "which you cannot see" in json.dumps(both.model.requests[-1]["messages"][-1])
        assert "zebra" not in json.dumps(both.model.requests)
    assert len(shown) == len(both.model.requests) == 4


async def test_promise_that_was_kept_before_the_first_load_is_not_told(box):
    box.arrives(own("Hello"), "sent", days=5)
    box.arrives(ANSWER, days=4)
    box.arrives(letter("Re: Numbers", "Here is the forecast.", parent=ANSWER), days=3)
    world = await box.start()
    assert world.sql("SELECT status FROM promises") == [("kept",)] and world.saying("romise") == []


async def test_each_gets_one_nudge_and_later_brings_another(both):
    await both.stride(hours=29)
    assert both.saying("promised Ann Lee the on-call plan for today.") == []
    await both.stride(hours=2)
    [mine] = both.saying("🤝 You promised Ann Lee the on-call plan for today.")
    assert not mine.silent
    await both.tap(mine, "Done")
    await both.jump(hours=43)
    [theirs] = both.saying("⏳ Ann Lee promised the forecast for yesterday.")
    assert theirs.silent and list(theirs.buttons) == ["Chase", "Got it", "Later", "Read"]
    assert "until Monday" in (await both.tap(theirs, "Later")).text
    await both.jump(days=4, hours=1)
    await both.jump(days=1)
    [again] = both.saying("⏳ Ann Lee promised")
    both.model.will(lambda: call("mail_compose", reply_to=answer, body="Any news?", last=True))
    [(answer,)] = both.sql("SELECT mail FROM promises WHERE NOT mine")
    await both.tap(again, "Chase")
    assert "Any news?" in both.last.text and len(both.model.requests) == 1


async def test_sealing_its_thread_hides_it_from_the_model_alone(both):
    [(promise,)] = both.sql("SELECT id FROM promises WHERE NOT mine")
    await comes(both, letter("Re: Numbers", LOGIN, parent=ANSWER))
    assert len(await promises(both)) == 1 and "the forecast" in (await both.send("/open")).text
    assert (await both.tool("promise", kept=promise))["code"] == "not_found"


async def test_it_outlasts_the_window_and_goes_with_its_mailbox(both):
    await both.jump(days=20)
    await both.jump(days=20)
    listing = await both.send("/open")
    await both.tap(await both.tap(listing, "Ann Lee"), "Read")
    assert both.saying("send the on-call plan by Tuesday.")
    accounts = await both.send("/accounts")
    await both.tap(accounts, next(label for label in accounts.buttons if label.startswith("Disconnect mail")))
    assert both.sql("SELECT * FROM promises") == []


async def test_owner_adds_one_in_words_and_mail_closes_that_too(both):
    await both.tool("promise", who="ann", what="the keys", due="2027-01-14")
    assert both.last.text == "🧾 Promise noted\nAnn Lee promised the keys for Thursday"
    await comes(both, letter("Keys", "Here is the key."))
    assert both.saying("Promise kept\nAnn Lee promised the keys")

    result = await both.tool("promise", who="the plumber", what="to call back", mine=True)
    assert "no mail will close it" in both.last.text
    await both.tool("promise", kept=result["items"][0]["id"])
    assert "plumber" not in (await both.send("/open")).text
    await both.tap(both.saying("Promise kept")[-1], "Undo")
    assert "You promised the plumber to call back" in (await both.send("/open")).text


async def test_it_can_be_switched_off(box):
    world = await box.start()
    await world.send("/settings promises off")
    await comes(world, MINE, "sent")
    assert len(world.model.small_requests) == 1 and await promises(world) == []
