"""Several mailboxes at once."""

import asyncio
import json
import re

import pytest

from tests.bot.door.visitor import Door
from tests.fakes.google import error_body
from tests.letters import ANN, CODE, LOGIN, OWNER, letter, own, read
from tests.world import MAIL_TOKEN, unfenced
from tools.mail.mirror import mirrors

WORK = "me@work.example"
BOB = "Bob Ray <bob@example.net>"


@pytest.fixture
def two(gmail):
    """Not started yet, with `gmail` at OWNER and `work` at WORK."""
    gmail.work = gmail.add_gmail(WORK)
    gmail.settings["MAIL_TRIAGE"] = "rules"
    return gmail


def delivered(raw, address):
    """Each mailbox has its own bytes of the same mail."""
    return f"Delivered-To: {address}\r\n".encode() + raw


def to_both(world, raw, **options):
    return [
        world.arrives(delivered(raw, mailbox.address), into=mailbox, **options) for mailbox in (world.gmail, world.work)
    ]


async def allow_sending(world, *addresses):
    for address in addresses:
        await world.send(f"/mail_access send {address}")


def sent_by(mailbox):
    return [(read(each)["From"], read(each)["Subject"]) for each in mailbox.held("sent")]


async def test_one_inbox_and_one_search_name_the_mailbox(two):
    two.arrives(letter("Boiler visit"), hours=2)
    two.arrives(letter("Boiler budget", to=WORK), into=two.work, hours=1)
    await two.start()
    assert [each["account"] for each in await two.mails(query="boiler")] == [WORK, OWNER]
    assert await two.subjects(account="Work") == await two.subjects(account=WORK.upper()) == ["Boiler budget"]
    assert WORK in (await two.tool("mail_search", account="nowhere@example.org"))["message"]
    inbox = await two.send("/inbox")
    assert f"Boiler budget · {WORK}" in inbox.text and f"Boiler visit · {OWNER}" in inbox.text
    await two.tap(inbox, "Ann Lee")
    assert f"In {WORK}" in two.last.text


async def test_a_single_mailbox_is_never_named(gmail):
    gmail.arrives(letter("Boiler visit"), hours=2)
    await gmail.start(MAIL_TRIAGE="rules")
    assert "account" not in (await gmail.mails())[0] and OWNER not in (await gmail.send("/inbox")).text


async def test_older_mail_is_found_at_each_provider_in_order_of_date(two):
    for days in range(40, 80):
        two.arrives(letter(f"Lease {days}"), into=two.work if days % 3 else None, days=days)
    await two.start()
    found, cursor = [], {}
    while True:
        page = await two.tool("mail_search", query="lease", **cursor)
        found += [unfenced(each["subject"]) for each in page["items"]]
        if not page.get("next_cursor"):
            break
        cursor = {"cursor": page["next_cursor"]}
    assert found == [f"Lease {days}" for days in range(40, 80)]


async def test_mail_that_came_to_both_is_told_once_and_tidied_in_both(two):
    two.arrives(own("Hi"), "sent", days=3)
    await two.start()
    two.sql("INSERT INTO mail_senders VALUES ('ann@example.org', 'vip')")
    handles = to_both(two, letter("Keys", "Can you bring the keys?", to=f"{OWNER}, {WORK}"))
    await two.live(minutes=5)
    [notice] = two.saying("Keys")
    assert notice.text.count("Keys") == 1 and await two.subjects(folder="inbox") == ["Keys"]
    assert await two.subjects(account=WORK) == ["Keys"]
    assert len((await two.tool("open_items"))["items"]) == 1
    mail = await two.mail_id("keys")
    assert len((await two.tool("mail_read", id=mail))["items"]) == 1
    await two.approve("mail_organize", ids=[mail], action="archive")
    assert [box.folder_of(each) for box, each in zip((two.gmail, two.work), handles, strict=True)] == ["archive"] * 2


async def test_the_other_copy_stands_in_without_being_told_again(two):
    two.arrives(own("Hi"), "sent", days=3)
    await two.start()
    two.sql("INSERT INTO mail_senders VALUES ('ann@example.org', 'vip')")
    raw = letter("Keys", "Can you bring the keys?")
    first = two.arrives(delivered(raw, OWNER))
    await two.live(minutes=2)
    two.arrives(delivered(raw, WORK), into=two.work)
    await two.live(minutes=5)
    two.gmail.move(first, "trash")
    await two.live(minutes=5)
    assert [each["account"] for each in await two.mails(query="keys")] == [WORK] and len(two.saying("Keys")) == 1


async def test_copy_that_a_forwarding_mailbox_marked_read_hides_nothing_and_is_told_once(two):
    await two.start()
    raw = letter("Keys", "Can you bring the keys?", to="team@work.example")
    two.arrives(delivered(raw, WORK), into=two.work, unread=False)
    await two.live(minutes=2)
    handle = two.arrives(delivered(delivered(raw, WORK), OWNER))
    assert await two.subjects(unread=True) == ["Keys"]
    assert f"From: {WORK}" in (await two.card("mail_compose", reply_to=await two.mail_id("keys"), body="Yes.")).text

    await two.tap(await two.send("/open"), "Ann Lee")
    await two.tap(two.last, "Drop")
    [dropped] = two.saying("Dropped")
    two.gmail.mark(handle, unread=False)
    await two.live(minutes=2)
    await two.tap(dropped, "Undo")
    two.gmail.mark(handle, unread=True)
    assert "Keys" in (await two.send("/waiting")).text


async def test_copy_in_a_read_only_mailbox_is_named_as_staying(two):
    to_both(two, letter("Keys"), hours=1)
    await two.start()
    await two.send("/mail_access none work")
    receipt = await two.approve("mail_organize", ids=[await two.mail_id("keys")], action="archive")
    assert f"not its copy in {WORK}" in receipt.text and (
        len(two.gmail.held("inbox")),
        len(two.work.held("inbox")),
    ) == (0, 1)


async def test_mail_with_no_message_id_is_one_only_if_it_came_at_one_time(two):
    raw = re.sub(rb"Message-ID: .*\n", b"", letter("Backup done"))
    to_both(two, raw, days=1)
    to_both(two, b"X-Run: 2\r\n" + raw, hours=1)
    await two.start()
    assert await two.subjects() == ["Backup done"] * 2


async def test_alias_that_both_can_send_from_goes_through_the_mailbox_that_got_the_mail(two):
    two.gmail.send_as = two.work.send_as = {"sales@shop.example": {}}
    two.arrives(letter("Quote", to="sales@shop.example"), into=two.work, hours=2)
    two.arrives(letter("Rota", to=WORK, cc=OWNER), hours=1)
    await two.start()
    card = await two.card("mail_compose", reply_to=await two.mail_id("quote"), body="Yes.")
    assert f"From: sales@shop.example\nThrough: {WORK}" in card.text
    assert f"From: {WORK}" in (await two.card("mail_compose", reply_to=await two.mail_id("rota"), body="Yes.")).text


async def test_a_copied_message_id_hides_no_mail(two):
    real = letter("Invoice", "Pay to account 1.")
    two.arrives(real.replace(b"account 1", b"account 2"), hours=2)
    two.arrives(real, into=two.work, hours=1)
    await two.start()
    assert await two.subjects() == ["Invoice", "Invoice"]


async def test_an_answer_from_the_other_mailbox_settles_a_question(two):
    question = letter("Keys", "Can you bring the keys?")
    two.arrives(question, hours=2)
    await two.start()
    assert await two.subjects(kind="needs_reply") == ["Keys"]
    two.arrives(letter("Re: Keys", "Yes.", sender=WORK, to=ANN, parent=question, verified=None), "sent", into=two.work)
    assert await two.subjects(kind="needs_reply") == []


async def test_seal_holds_across_accounts_and_outlasts_a_disconnect(two):
    login = letter("Sign in", LOGIN)
    two.arrives(login, hours=2)
    two.arrives(letter("Re: Sign in", "As below.", to=WORK, parent=login), into=two.work, hours=1)
    to_both(two, letter("Diagnosis", "It is private."), hours=1)
    await two.start()
    assert await two.subjects() == ["Diagnosis"]
    await two.tap_under_more(await two.open_mail("diagnosis"), "Hide from assistant")
    assert await two.subjects() == await two.subjects(account=WORK) == await two.subjects(account=OWNER) == []
    await two.send(f"/disconnect {OWNER}")
    assert await two.subjects() == [] and CODE not in repr(two.sql("SELECT * FROM mail_texts"))


@pytest.mark.parametrize("fault", ["outage", "dead token", "hang"])
async def test_trouble_with_one_makes_an_answer_partial_by_name(two, fault, monkeypatch):
    monkeypatch.setattr(mirrors, "PATIENCE_AMONG_SEVERAL", 1 if fault == "hang" else 30)
    await two.start()
    hold = asyncio.Event()
    if fault == "dead token":
        two.google.refresh_tokens.remove(next(iter(two.gmail.others)))
        two.google.access_tokens.clear()
    else:
        two.work.fail("GET", 503, times=999, hold=hold if fault == "hang" else None)
    two.arrives(letter("Still here"))
    for query, subjects in (("", ["Still here"]), ("absent", [])):
        result = await two.tool("mail_search", query=query)
        [warning] = [each for each in result["warnings"] if WORK in each]
        assert result["status"] == "partial" and OWNER not in warning
        assert [unfenced(each["subject"]) for each in result["items"]] == subjects
    assert not (await two.tool("mail_search", account=WORK))["ok"]
    assert WORK in (await two.send("/open")).text
    hold.set()


async def test_dead_token_is_told_once_by_name_and_renewed_in_its_place(two):
    two.arrives(letter("Budget", to=WORK), into=two.work, hours=1)
    await two.start()
    await allow_sending(two, WORK)
    fetched = two.work.count("/messages/")
    two.google.refresh_tokens.remove(next(iter(two.gmail.others)))
    two.google.access_tokens.clear()
    await two.live(minutes=3)
    [notice] = two.saying("has expired")
    assert WORK in notice.text and "has expired" in (await two.send("/accounts")).text
    two.gmail.others["renewed"] = two.work
    assert f"Gmail ({WORK}) is connected" in (await two.sign_in("/connect_mail", "renewed")).text
    assert await two.subjects() == ["Budget"] and two.work.count("/messages/") == fetched
    assert json.loads(two.mail_token_file.read_text())["refresh_token"] == MAIL_TOKEN
    assert f"{WORK}: send" in (await two.send("/mail_access")).text


async def test_connecting_adds_an_account_at_drafts_that_outlasts_a_restart(gmail):
    work = gmail.add_gmail(WORK, linked=False)
    gmail.arrives(letter("Budget", to=WORK), into=work, hours=1)
    await gmail.start(MAIL_TRIAGE="rules")
    await gmail.send("/mail_access send")
    await gmail.sign_in("/connect_mail", next(iter(gmail.gmail.others)))
    assert gmail.mail_token_file.with_name("gmail-token-2.json").stat().st_mode & 0o777 == 0o600
    await gmail.restart()
    assert await gmail.subjects() == ["Budget"]
    listed = (await gmail.send("/accounts")).text
    assert f"Gmail ({OWNER})\nWorking: 0 messages\nAccess: send · the default" in listed
    assert f"Gmail ({WORK})\nWorking: 1 message\nAccess: drafts" in listed


async def test_a_grant_whose_owner_cannot_be_learnt_replaces_nothing(gmail):
    work = gmail.add_gmail(WORK, linked=False)
    await gmail.start()
    work.fail("profile", 403, error_body(403, "domainPolicy"))
    assert "nothing is linked" in (await gmail.sign_in("/connect_mail", next(iter(gmail.gmail.others)))).text
    assert [json.loads(path.read_text()) for path in gmail.workspace.glob(".secretary/gmail-token*")] == [
        {"refresh_token": MAIL_TOKEN}
    ]


async def test_from_follows_the_mail_then_the_person_then_the_default(two):
    two.arrives(letter("Budget", "Ok?", sender=BOB, to=WORK), into=two.work, hours=3)
    two.arrives(letter("Forwarded on", "Ok?", sender="cy@example.net", to=WORK), hours=2)
    two.arrives(own("Dinner"), "sent", days=3)
    two.arrives(letter("Slides", sender=WORK, to=ANN, verified=None), "sent", into=two.work, days=1)
    await two.start()

    async def sender(**arguments):
        card = await two.card("mail_compose", body="Yes.", **arguments)
        return re.search(r"From: (?:.*<)?([^>\n]+)", card.text)[1]

    assert await sender(reply_to=await two.mail_id("budget")) == WORK
    assert await sender(reply_to=await two.mail_id("forwarded")) == WORK
    assert await sender(to=[ANN], subject="A") == await sender(to=[BOB], subject="B") == WORK
    assert (
        await sender(to=["new@example.net"], subject="C") == await sender(to=[ANN], subject="D", from_=OWNER) == OWNER
    )
    await two.tap(await two.send("/accounts"), "Default mailbox")
    await two.tap(two.last, WORK)
    assert await sender(to=["new@example.net"], subject="E") == WORK
    refused = await two.tool("mail_compose", to=[ANN], subject="F", body="Hi.", from_="boss@work.example")
    assert refused["code"] == "invalid" and WORK in refused["message"]


async def test_button_moves_a_reply_to_the_other_mailbox_and_its_level(two):
    two.arrives(letter("Budget", "Ok?", to=WORK), into=two.work, hours=3)
    await two.start()
    await allow_sending(two, OWNER)
    card = await two.card("mail_compose", reply_to=await two.mail_id("budget"), body="Yes.")
    assert "Send" not in card.buttons
    await two.tap(card, f"From {OWNER}")
    await two.tap(two.last, "Send")
    assert (sent_by(two.gmail), sent_by(two.work)) == ([(OWNER, "Re: Budget")], [])
    assert await two.subjects(kind="needs_reply") == []


async def test_many_addresses_wait_behind_one_button(two):
    two.work.send_as = {"sales@work.example": {}, "jobs@work.example": {}}
    await two.start()
    await allow_sending(two, WORK)
    await two.tap(await two.card("mail_compose", to=[BOB], subject="Offer", body="Hi."), "Change From")
    await two.tap(two.last, "From sales@work.example")
    await two.tap(two.last, "Send")
    assert (sent_by(two.gmail), sent_by(two.work)) == ([], [("sales@work.example", "Offer")])


async def test_commands_ask_which_mailbox(two):
    await two.start()
    await two.tap(await two.send("/mail_access none"), WORK)
    assert f"{OWNER}: drafts\n{WORK}: none" in (await two.send("/mail_access")).text
    refused = await two.tool("mail_compose", to=[ANN], subject="A", body="Hi.", from_=WORK)
    assert refused["code"] == "denied" and WORK in refused["message"]
    assert not any(
        WORK in label for label in (await two.card("mail_compose", to=[ANN], subject="A", body="Hi.")).buttons
    )
    question = await two.send("/disconnect mail")
    assert list(question.buttons) == [f"Gmail ({OWNER})", f"Gmail ({WORK})"]


async def test_disconnect_takes_only_its_own_mail_people_and_cards(two):
    two.arrives(own("Dinner"), "sent", days=3)
    two.arrives(letter("Zebrafish", sender=WORK, to=BOB, verified=None), "sent", into=two.work, days=1)
    await two.start()
    await allow_sending(two, OWNER, WORK)
    later = {"body": "Hi.", "send_at": "2027-01-11T09:00"}
    await two.approve("mail_compose", to=[ANN], subject="Stays", **later)
    await two.approve("mail_compose", to=[BOB], subject="Goes", **later)
    listing = await two.send("/accounts")
    stale = await two.send("/accounts")
    await two.tap(listing, f"Disconnect mail {WORK}")
    assert await two.subjects() == ["Dinner"] and two.sql("SELECT address FROM mail_people") == [("ann@example.org",)]
    assert "Goes" in two.saying("The mailbox was disconnected")[0].text

    third = two.add_gmail("third@example.org", linked=False)
    await two.sign_in("/connect_mail", list(two.gmail.others)[-1])
    await two.tap(stale, f"Disconnect mail {WORK}")
    assert "third@example.org: drafts" in (await two.send("/mail_access")).text
    await two.stride(hours=2)
    assert [subject for box in (two.gmail, two.work, third) for _, subject in sent_by(box)] == [
        "Dinner",
        "Stays",
        "Zebrafish",
    ]


async def test_swapped_token_files_send_nothing_from_the_wrong_mailbox(two):
    await two.start()
    await allow_sending(two, OWNER, WORK)
    card = await two.card("mail_compose", to=[ANN], subject="A", body="Hi.", from_=WORK)
    two.mail_token_file.with_name("gmail-token-2.json").write_text(two.mail_token_file.read_text())
    await two.tap(card, "Send")
    await two.live(minutes=2)
    assert "no longer connected" in card.text and two.gmail.delivered == two.work.delivered == []
    assert two.saying("is linked twice")


async def test_door_token_gains_no_mailbox_that_came_after_it(gmail):
    door = Door(gmail)
    work = gmail.add_gmail(WORK, linked=False)
    first = letter("Plan", "Shall we?")
    gmail.arrives(first, hours=3)
    gmail.arrives(letter("Re: Plan", "Confidential.", to=WORK, parent=first), into=work, hours=2)
    gmail.arrives(letter("Slides", sender=WORK, to=ANN, verified=None), "sent", into=work, days=1)
    gmail.arrives(letter("Old plan", to=WORK), into=work, days=90)
    await gmail.start(MAIL_TRIAGE="rules")
    early = await door.visitor()
    await gmail.sign_in("/connect_mail", next(iter(gmail.gmail.others)))
    hidden = await gmail.mail_id("confidential")
    work.fail("GET", 503, times=999)
    found = await early.tool("mail_search", query="plan")
    [item] = found["items"]
    assert WORK not in json.dumps([found, await early.tool("mail_search", account="work")]) and "account" not in item
    assert len((await early.tool("mail_read", id=item["id"]))["items"]) == 1
    for name, arguments in (
        ("mail_read", {"id": hidden}),
        ("mail_organize", {"ids": [hidden], "action": "trash"}),
        ("mail_compose", {"forward": hidden, "to": [BOB], "body": "Hi."}),
        ("mail_compose", {"from": WORK, "to": [BOB], "body": "Hi."}),
        ("mail_search", {"account": WORK}),
    ):
        assert not (await early.tool(name, **arguments))["ok"]
    await early.tool("mail_compose", to=[ANN], subject="A", body="Hi.")
    assert f"From: {OWNER}" in gmail.last.text
    work.faults.clear()
    assert len((await (await door.visitor()).tool("mail_search", query="plan"))["items"]) == 3
    await door.client.aclose()


async def test_mailbox_of_the_settings_is_switched_off_on_and_removed(gmail, imap_account):
    gmail.arrives(letter("Club news"), into=gmail.add_imap(imap_account, "me@club.example", 3), hours=1)
    await gmail.start(MAIL_TRIAGE="rules")
    await gmail.send("/mail_access send me@club.example")
    gmail.settings = {name.replace("MAIL_3", "MAIL_2"): value for name, value in gmail.settings.items()}
    await gmail.restart()
    assert "me@club.example: send" in (await gmail.send("/mail_access")).text
    assert "MAIL_2_PASSWORD" in (await gmail.send("/disconnect imap")).text
    await gmail.restart()
    assert await gmail.subjects() == []
    await gmail.tap(await gmail.send("/accounts"), "Connect me@club.example")
    assert await gmail.subjects() == ["Club news"]
    await gmail.restart(MAIL_2_PASSWORD="wrong")
    assert "me@club.example: " in gmail.saying("Check MAIL_2_PASSWORD")[0].text
    gmail.without(*(name for name in gmail.settings if name.startswith("MAIL_2")))
    await gmail.restart()
    assert gmail.saying("me@club.example is no longer in the settings") and await gmail.subjects() == []
