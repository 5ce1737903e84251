"""What a search and a rule leave alone or name, and how their mail is counted."""

from tests.letters import letter, newsletter
from tools.core.caller import Caller, Origin


async def snooze(world, words):
    await world.tap(await world.open_mail(words), "Snooze")


async def test_search_leaves_snoozed_mail_to_come_back_also_if_snoozed_after_the_card(gmail):
    for subject in ("Early", "Late", *(f"Offer {n}" for n in range(6))):
        gmail.arrives(newsletter("Acme", subject), hours=1)
    await gmail.start()
    await snooze(gmail, "Early")
    card = await gmail.card("mail_organize", search={"from": "acme.example"}, action="archive")
    assert "Archive 7 mails" in card.text and "1 snoozed mail is left out." in card.text
    await snooze(gmail, "Late")
    await gmail.tap(card, "Archive (7)")
    assert len(gmail.mailbox.held("inbox")) == 2
    await gmail.jump(hours=25)
    assert len(gmail.saying("Back from snooze")) == 2


async def test_rule_leaves_a_mail_that_was_snoozed_before_its_turn(gmail):
    handle = gmail.arrives(newsletter("Acme", "Offer"), hours=1)
    await gmail.start()
    await gmail.approve("mail_rule", from_="acme.example", action="archive")
    await snooze(gmail, "Offer")
    # As when its check was late.
    gmail.sql("UPDATE mail SET rules_due = 1, may_notify = 1, verdict = 'open'")
    other = gmail.arrives(newsletter("Acme", "Other"))
    await gmail.jump(minutes=2)
    assert [gmail.mailbox.folder_of(each) for each in (handle, other)] == ["inbox", "archive"]
    assert "failed" not in (await gmail.send("/rules")).text


async def test_card_names_important_mail_of_a_program_and_tells_namesakes_apart(gmail):
    gmail.model.judge = lambda text: {"kind": "important", "urgent": True} if "Card blocked" in text else {}
    for n in range(6):
        gmail.arrives(newsletter("Bank", f"Offer {n}"), hours=2)
    gmail.arrives(letter("Card blocked", sender="Bank <noreply@bank.example>"), hours=1)
    await gmail.start()
    card = await gmail.card("mail_organize", search={"folder": "inbox"}, action="archive")
    assert "❗ Important: Bank (@bank․example) · Card blocked" in card.text
    assert "6 × news@bank.example\n1 × noreply@bank.example" in card.text
    assert [label for label in (await gmail.send("/open")).buttons if label.startswith("Archive 7 mails")]
    await gmail.tap(card, "Always")
    assert "Archive mail from news@bank.example" in gmail.last.text and "from noreply@" not in gmail.last.text


async def test_rules_count_a_mail_in_two_mailboxes_once(gmail):
    work = gmail.add_gmail("me@work.example")
    await gmail.start()
    await gmail.approve("mail_rule", from_="acme.example", action="archive")
    offer = newsletter("Acme", "Offer")
    gmail.arrives(offer)
    gmail.arrives(offer, into=work)
    await gmail.jump(minutes=2)
    assert gmail.mailbox.held("inbox") == work.held("inbox") == []
    assert "By your rules: 1 archived ·" in (await gmail.send("/rules")).text


async def test_door_token_snoozes_nothing_without_a_tap(gmail):
    gmail.arrives(letter("Question", "Well?"), hours=1)
    await gmail.start()
    door = Caller(Origin.DOOR, "door:laptop#1", gmail.clock.now())
    result = await gmail.tool("mail_organize", door, search={"folder": "inbox"}, action="snooze", until="2027-12-01")
    assert result.get("status") == "awaiting_owner"
    assert await gmail.subjects(folder="inbox") == ["Question"]
