"""Who may read what."""

import asyncio
import json
import logging

import pytest

from tests.fakes.anthropic import call, say
from tests.fakes.telegram import BOT
from tests.letters import CODE, LOGIN, letter, own
from tests.world import until

TOKEN = "kq7Zr2XwCanaryTokenM4vT9pLs"
RESET = f"Reset your password here: https://accounts.example.net/reset?token={TOKEN}"
SERVICE = "Service <no-reply@example.net>"


def ids(world):
    return [mail_id for (mail_id,) in world.sql("SELECT id FROM mail ORDER BY key DESC")]


async def test_canaries_reach_no_model_log_audit_or_error(either, caplog):
    caplog.set_level(logging.DEBUG, "tools")
    caplog.set_level(logging.DEBUG, "bot")
    either.arrives(letter(f"{CODE} is your code", LOGIN, sender=SERVICE), minutes=1)
    either.arrives(letter("Forgot it?", RESET, sender=SERVICE), minutes=2)
    either.arrives(letter("Re: help", f"Got it, thanks.\n\nOn Monday, Service wrote:\n> {LOGIN}"), minutes=3)
    either.arrives(letter("Hidden", "Welcome.", html=f'<p>Welcome.</p><p style="display:none">{LOGIN}</p>'), minutes=4)
    either.arrives(letter("Long ago", LOGIN, sender=SERVICE), days=90)
    either.arrives(letter("Order 77120945 has shipped", "Booking reference KX7Q2M."), minutes=5)
    world = await either.start()
    searches = [call("mail_search", **asked) for asked in ({}, {"query": "verification"}, {"from": "example.net"})]
    reads = [call(tool, id=each) for each in ids(world)[:4] for tool in ("mail_read", "mail_show")]
    world.model.will(*searches, *reads, say("Only an order."))
    await world.send("what is new?")
    assert [len(each.get("items", ())) for each in world.model.results] == [1] + [0] * 10
    assert {each.get("code") for each in world.model.results[3:]} == {"not_found"}
    codes = await world.send("/codes")
    assert CODE in codes.text and TOKEN in json.dumps(codes.entities)
    told = json.dumps(
        [world.sql(f"SELECT * FROM {table}") for table in ("audit", "history", "news", "outbox", "links")]
    )
    for canary in (CODE, TOKEN):
        assert canary not in world.model.everything + caplog.text + told
    assert len(world.model.small_requests) == 1


async def test_hidden_mail_leaves_no_trace_in_a_result(gmail):
    world = await gmail.start()
    empty = await world.tool("mail_search", query="verification"), await world.tool("mail_read", id="m_absent")
    for n in range(40):
        world.arrives(letter("Code", LOGIN, sender=SERVICE), days=2 * n)
    await world.live(minutes=3)
    hidden = await world.tool("mail_search", query="verification"), await world.tool("mail_read", id=ids(world)[0])
    assert [each | {"request_id": ""} for each in hidden] == [each | {"request_id": ""} for each in empty]


async def test_sealed_message_closes_its_thread_in_whichever_order_it_comes(either):
    first = letter("Account", "Can you log in for me?")
    second = letter("Re: Account", LOGIN, parent=first)
    either.arrives(first, hours=3)
    either.arrives(letter("Re: Account", "Thanks, done.", parent=second), hours=1)
    world = await either.start()
    assert len(await world.mails()) == 2
    world.arrives(second, hours=2)
    assert await world.mails() == []
    world.arrives(letter("Re: Account", "One more thing.", parent=first))
    assert await world.mails() == [] and "One more thing" not in world.model.everything
    assert "In a sealed thread" in (await world.open_mail()).text
    await world.tap_under_more(world.last, "Show to assistant")
    assert [each["snippet"] for each in await world.mails()] == ["<outside>One more thing.</outside>"]


async def test_small_model_seals_more_and_the_owner_has_the_last_word(gmail):
    gmail.model.judge = lambda text: {"sealed": "open sesame" in text}
    gmail.arrives(letter("The word", "Say open sesame at the gate."), hours=1)
    gmail.arrives(letter("Code", LOGIN), hours=2)
    world = await gmail.start()
    assert await world.mails() == []
    await world.tap_under_more(await world.open_mail("gate"), "Show to assistant")
    await world.tap_under_more(await world.open_mail("verification"), "Show to assistant")
    world.gmail.invalidate()
    await world.restart()
    assert await world.subjects() == ["The word", "Code"]


async def test_owners_seal_during_a_check_is_not_undone_by_its_answer(gmail):
    world = await gmail.start()
    held = world.model.fail("/v1/messages", hold=asyncio.Event())
    world.arrives(letter("Private"))
    world.telegram.message("/inbox")
    await held.reached.wait()
    for label, words in (("Ann Lee", "Inbox"), ("More", "From: Ann"), ("Hide from assistant", "From: Ann")):
        [shown] = await until(lambda words=words, label=label: [m for m in world.saying(words) if label in m.buttons])
        world.telegram.tap(shown, shown.buttons[label])
    await until(lambda: world.saying("Sealed: no model"))
    held.hold.set()
    await world.settle()
    assert await world.mails() == []


async def test_unchecked_mail_is_invisible_and_the_owner_is_told_directly(gmail):
    world = await gmail.start()
    outage = world.model.error(529, "overloaded_error", times=float("inf"))
    world.arrives(letter("Lisbon booking"))
    await world.jump(minutes=1)
    found = await world.tool("mail_search", query="lisbon")
    assert found["items"] == [] and "not being checked" in found["warnings"][0] and "is not checked" in world.last.text
    told = len(world.chat)
    other = await world.tool("mail_search", query="porto")
    assert (other["items"], other["warnings"]) == ([], found["warnings"]) and len(world.chat) == told
    assert "Lisbon booking" in (await world.send("/inbox")).text
    outage.times = 0
    await world.live(minutes=6)
    assert world.sql("SELECT verdict FROM mail") == [("open",)]


@pytest.mark.parametrize("answer", [say("Sure!"), say('{"sealed": "maybe"}'), say("{}", stop="refusal")])
async def test_answer_that_does_not_fit_opens_nothing_and_is_not_asked_for_ever(gmail, answer):
    gmail.model.judge = lambda text: answer if "Odd" in text else {}
    gmail.arrives(letter("Odd"), hours=1)
    gmail.arrives(letter("Fine"), hours=2)
    world = await gmail.start()
    await world.live(minutes=30)
    assert await world.subjects() == ["Fine"] and len(world.model.small_requests) == 4


async def test_last_week_is_checked_unasked_and_the_rest_when_a_search_matches(gmail):
    for name, days in (("Lisbon", 20), ("Porto", 21), ("Faro", 6), ("Braga", 0)):
        gmail.arrives(letter(name), days=days)
    world = await gmail.start()
    assert "Faro" in world.model.everything and "Lisbon" not in world.model.everything
    assert await world.subjects(query="lisbon") == ["Lisbon"] and "Porto" not in world.model.everything
    assert not world.saying("is not checked")


async def test_flood_spends_only_its_share_and_the_chat_goes_on(gmail):
    dear = say(json.dumps({"sealed": False, "kind": "fyi", "reason": "-"}), usage={"output_tokens": 40_000})
    gmail.model.judge = lambda text: dear
    for n in range(60):
        gmail.arrives(letter(f"Flood {n}"), minutes=n)
    world = await gmail.start()
    # Five are checked at once, and each looks at what is spent by then.
    assert 20 <= len(world.model.small_requests) < 25
    assert "share of today's budget" in (await world.send("/status")).text
    for before in ("2027-01-11T07:30", "2027-01-11T07:10"):
        await world.tool("mail_search", query="flood", before=before)
    assert 30 <= len(world.model.small_requests) < 40
    world.model.will(say("Still here."))
    assert (await world.send("hello")).text == "Still here."


async def test_rules_mode_sends_no_mail_to_the_small_model(gmail):
    gmail.arrives(letter("Older"), days=20)
    world = await gmail.start()
    await world.restart(MAIL_TRIAGE="Rules")
    world.arrives(letter("Code", LOGIN))
    world.arrives(letter("Newer"))
    assert await world.subjects() == ["Newer", "Older"] and world.model.log == []


async def test_spam_is_fetched_only_by_its_command_and_reaches_no_model(either):
    real = letter("Plans")
    either.arrives(real, hours=2)
    world = await either.start()
    world.arrives(letter("Urgent prize", f"Go to https://prize.example.net/win. {LOGIN}", parent=real), "spam")
    await world.jump(minutes=1)
    assert b"prize" not in world.stored()
    await world.tap(await world.send("/spam"), "Read 1")
    assert "Urgent prize" in world.last.text and not world.last.styled("text_link")
    assert await world.subjects() == ["Plans"] and "prize" not in (await world.send("/inbox urgent")).text
    assert (await world.tool("mail_read", id=ids(world)[0]))["code"] == "not_found"
    assert (await world.tool("mail_search", folder="spam"))["code"] == "invalid"
    assert "prize" not in (await world.send("/codes")).text + world.model.everything


async def test_codes_vanish_from_the_chat_even_across_a_restart(gmail):
    gmail.arrives(letter(f"{CODE} is your code", LOGIN, sender=SERVICE), minutes=1)
    world = await gmail.start()
    await world.send("/codes")
    await world.tap_under_more(await world.open_mail(), "Original")
    assert len(world.saying(CODE)) == 2 and CODE.encode() in world.last.file[1]
    await world.restart()
    await world.jump(minutes=5)
    assert world.saying(CODE) == [] and world.last.file is None


@pytest.mark.parametrize("how", ["reply", "forward", "forward that hides its origin"])
async def test_codes_message_that_comes_back_gives_the_model_none_of_its_text(gmail, how):
    gmail.arrives(letter("Your code", f"{LOGIN}\n{RESET}", sender=SERVICE), minutes=1)
    world = await gmail.start()
    codes = await world.send("/codes")
    world.model.will(say("I cannot see it."))
    if how == "reply":
        await world.send("what is this?", reply_to=codes, quote={"text": CODE, "position": 0})
    else:
        origin = {"type": "user", "date": 1, "sender_user": {"id": BOT, "is_bot": True, "first_name": "Secretary"}}
        text = codes.text + "!" * (how == "forward")
        await world.send(text, entities=codes.entities, **({"forward_origin": origin} if how == "forward" else {}))
        await world.jump(seconds=2)
    assert "cannot see" in world.model.heard
    assert CODE not in world.model.everything and TOKEN not in world.model.everything + str(
        world.sql("SELECT * FROM inbox")
    )


@pytest.mark.parametrize("rolled_over", [False, True])
async def test_past_turns_are_hidden_with_the_mail_that_they_read(gmail, rolled_over):
    gmail.arrives(letter("Diagnosis", "It is shingles."), hours=1)
    world = await gmail.start()
    world.model.will(call("mail_search"), say("Ann says shingles."), say("Yes."), say("Hello."), say("No idea."))
    answer = await world.send("any news?")
    await world.jump(hours=4 * rolled_over)
    await world.send("really?")
    assert "shingles" in json.dumps(world.model.requests[-1])
    await world.tap_under_more(await world.open_mail(), "Hide from assistant")
    await world.send("hello")
    await world.send("what was this?", reply_to=answer)
    assert "shingles" not in json.dumps(world.model.requests[-2:])


async def test_seal_during_a_turn_ends_it_before_the_next_call(gmail):
    first = letter("Account", "My secret plan.")
    gmail.arrives(first, hours=1)
    world = await gmail.start()

    def meanwhile():
        world.arrives(letter("Re: Account", LOGIN, parent=first))
        return call("mail_search", query="other")

    world.model.will(call("mail_search"), meanwhile, say("Nothing."))
    stopped = await world.send("any news?")
    assert "sealed now" in stopped.text and len(world.model.requests) == 2
    await world.tap(stopped, "Try again")
    assert world.last.text == "Nothing." and "secret plan" not in json.dumps(world.model.requests[-1])


async def test_code_in_an_attachment_seals_the_mail_when_it_is_read(gmail):
    from docx import Document

    Document().save(path := gmail.folder / "letter.docx")
    document = Document(path)
    document.add_paragraph(LOGIN)
    document.save(path)
    gmail.arrives(letter("Enclosed", files=[("letter.docx", "application/octet-stream", path.read_bytes())]))
    world = await gmail.start()
    assert (await world.tool("mail_read", id=ids(world)[0], attachment="letter.docx"))["code"] == "not_found"
    assert await world.mails() == []


async def test_own_sealed_mail_guides_no_tone(gmail):
    gmail.arrives(own("Hi", "Hiya Ann, cheers!"), "sent", days=2)
    gmail.arrives(own("The code", LOGIN), "sent", days=1)
    world = await gmail.start()
    assert (await world.tool("people_find", name="ann"))["how_the_owner_writes_to_them"] == [
        "<outside>Hiya Ann, cheers!</outside>"
    ]
