"""The secretary on a model other than Claude."""

import pytest

from tests.bot.capture.samples import pdf, picture
from tests.fakes.anthropic import call, say, together
from tests.fakes.openai import media
from tests.letters import letter

TEA = call("reminder_create", text="tea", in_minutes=10)
UNSURE = letter("Lumo", "482913", sender="Lumo <no-reply@lumo.example>")


@pytest.fixture
async def world(unstarted, other_model):
    unstarted.without("ANTHROPIC_API_KEY")
    return await unstarted.start(**other_model.settings())


async def test_errand_works_and_costs_the_price_that_was_set(unstarted, other_model):
    world = await unstarted.start(**other_model.settings(), MODEL_PRICE="$0,30 / $1.2")
    other_model.will(TEA, say("Set.", usage={"input_tokens": 10**6, "output_tokens": 10**6}))
    assert (await world.send("tea in ten")).text == "Set." and world.saying("Reminder set")
    assert "Spent today: $1.50" in (await world.send("/status")).text and not world.model.log


async def test_no_cap_stops_a_free_model(gmail, other_model):
    gmail.arrives(letter("Lunch"), hours=1)
    gmail.without("ANTHROPIC_API_KEY")
    world = await gmail.start(**other_model.settings(), MODEL_PRICE="0", DAILY_BUDGET_USD="0")
    other_model.will(say("Hi."))
    assert (await world.send("hi")).text == "Hi." and await world.subjects() == ["Lunch"]


async def test_monthly_cap_holds_across_days_and_ends_with_the_month(unstarted):
    world = await unstarted.start(at="2027-01-30T08:00+01:00", MONTHLY_BUDGET_USD="3")
    world.model.otherwise = say("Hi.", usage={"input_tokens": 800_000})
    for _ in range(2):
        assert (await world.send("hi")).text == "Hi."
        await world.jump(hours=19)
    assert "month's model budget of $3.00 is spent" in (await world.send("hi")).text
    assert "Spent this month: $3.20 of $3.00" in (await world.send("/status")).text
    await world.jump(hours=2, minutes=1)
    assert (await world.send("hi")).text == "Hi."
    assert "off" in (await world.send("/settings monthly_budget off")).text


async def test_turn_left_open_goes_on_at_the_other_provider_without_repeating_its_write(unstarted, other_model):
    world = await unstarted.start()
    world.model.will(TEA, say("Cut", breaks="early"))
    await world.send("tea in ten")
    other_model.like = "gemini"
    other_model.will(say("Set."), together(call("pending")), say("Cut", breaks="early"))
    await world.restart(**other_model.settings())
    assert (
        world.last.text == "Set."
        and "tea in ten" in str(other_model.requests[0])
        and "thinking" not in str(other_model.requests)
    )
    await world.send("any cards?")
    world.without(*other_model.settings())
    world.model.will(say("None."))
    await world.restart()
    assert world.last.text == "None." and world.model.requests[-1]["model"].startswith("claude-")
    assert world.sql("SELECT count(*) FROM reminders") == [(1,)]


async def test_call_written_as_text_is_not_run_shown_or_kept(world, other_model):
    other_model.will(
        say('<tool_call>{"name": "reminder_create", "arguments": {"text": "tea"}}</tool_call>'), say("Hi.")
    )
    told = await world.send("tea")
    assert "did not run it" in told.text and "Try again" in told.buttons and not world.saying("reminder_create")
    await world.send("hi")
    assert world.sql("SELECT * FROM reminders") == [] and "<tool_call>" not in str(other_model.requests[-1])


async def test_text_model_gets_a_pdf_as_text_and_the_owner_hears_what_it_cannot_see(world, other_model):
    other_model.otherwise = say("Seen.")
    world.telegram.document("bill.pdf", pdf("Pay 49 euros"), "application/pdf")
    await world.settle()
    assert "Pay 49 euros" in str(other_model.requests[-1]) and world.saying("read its text without its pictures")
    world.telegram.document("scan.pdf", pdf(), "application/pdf")
    await world.settle()
    assert "cannot look at a scan" in world.last.text
    world.telegram.photo(picture(), caption="what is this?")
    await world.settle()
    assert world.saying("not set to see pictures") and "that you cannot see" in str(other_model.requests[-1])
    world.telegram.document("long.txt", "Größe und Maß. ".encode() * 9000, "text/plain")
    await world.settle()
    assert (
        world.saying("only its beginning") and world.last.text == "Seen." and not any(map(media, other_model.requests))
    )


async def test_picture_that_the_server_refuses_is_no_outage(world, other_model):
    await world.restart(MODEL_TAKES="pictures")
    world.telegram.photo(picture())
    await world.settle()
    assert "check MODEL_TAKES" in world.last.text
    other_model.will(say("Hi."))
    assert (await world.send("hi")).text == "Hi."


async def test_conversation_rolls_over_before_a_server_could_cut_it(world, other_model):
    await world.restart(MODEL_CONTEXT="12000")
    other_model.context = 12_000
    other_model.otherwise = say("Noted.")
    for number in range(9):
        assert (await world.send(f"{number} " + "word " * 700)).text == "Noted."
    assert len(other_model.log) == 9 and "How the previous conversation ended" in str(other_model.requests)


async def test_mail_is_checked_locally_while_claude_chats(gmail, other_model):
    gmail.arrives(letter("Lunch"), hours=1)
    gmail.arrives(UNSURE, hours=2)
    world = await gmail.start(**other_model.settings("SMALL_MODEL"), SMALL_MODEL_PRICE="0")
    assert await world.subjects() == ["Lunch", "Lumo"] and not world.model.log and not world.saying("not fit")


async def test_weak_checker_is_named_once_and_clears_nothing_that_the_rules_would_seal(gmail, other_model):
    other_model.judge = lambda text: {"sealed": False}
    gmail.arrives(letter("Lunch"), hours=1)
    gmail.arrives(UNSURE, hours=2)
    world = await gmail.start(**other_model.settings("SMALL_MODEL"), SMALL_MODEL_PRICE="0")
    assert await world.subjects() == ["Lunch"]
    world.arrives(letter("Dinner"))
    await world.restart()
    assert await world.subjects() == ["Dinner", "Lunch"] and len(world.saying("sealed only 0 of 4")) == 1
    assert "not fit to check your mail" in (await world.send("/status")).text
