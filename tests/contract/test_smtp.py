"""What is particular to SMTP: at each stage of a send, whether the mail may have left."""

import asyncio
from dataclasses import replace

import pytest

from tests.contract.mailboxes import ANN, BOB, OWNER, fails, imap_with, outgoing
from tests.fakes.dovecot import PASSWORD
from tests.fakes.smtp import running_smtp
from tools.core.errors import Code
from tools.mail.adapters.imap import smtp
from tools.mail.adapters.imap.login import ImapLogin


def login(server):
    return ImapLogin(OWNER, PASSWORD, "imap://127.0.0.1:1", f"smtp://127.0.0.1:{server.port}")


@pytest.fixture
def server():
    with running_smtp(OWNER, PASSWORD) as running:
        yield running


@pytest.fixture
async def mailbox(server):
    async with imap_with(login(server)) as adapter:
        yield adapter


async def test_the_mail_leaves_as_it_is_and_the_machine_stays_unnamed(mailbox, server):
    letter = outgoing(text=".\r\nMAIL FROM:<x@example.org>\r\n..")
    await mailbox.send(letter)
    assert server.delivered == [([ANN], letter.raw)]
    assert server.greetings == ["[127.0.0.1]"]


async def test_lone_line_ends_cannot_end_the_mail_early(mailbox, server):
    await mailbox.send(outgoing(text="one\n.\ntwo\r.\rthree"))
    assert server.delivered == [([ANN], outgoing(text="one\r\n.\r\ntwo\r\n.\r\nthree").raw)]


async def test_refused_recipients_are_named_and_the_rest_get_the_mail(mailbox, server):
    server.refuse.add(BOB)
    assert await mailbox.send(outgoing(to=(BOB, ANN))) == [BOB]
    with fails(Code.BLOCKED, "every recipient"):
        await mailbox.send(outgoing(to=(BOB,)))
    assert [recipients for recipients, _ in server.delivered] == [[ANN]]


@pytest.mark.parametrize(
    ("stage", "answer", "code"),
    [
        ("mail", "451 Later", Code.UNAVAILABLE),
        ("mail", "553 Not your address", Code.BLOCKED),
        ("rcpt", "450 Greylisted", Code.UNAVAILABLE),
        ("data", "554 No", Code.BLOCKED),
        ("content", "452 Disk full", Code.UNAVAILABLE),
        ("content", "554 Looks like spam", Code.BLOCKED),
        ("content", "Gibberish", Code.UNCERTAIN),
    ],
)
async def test_a_refusal_is_passing_or_final_by_its_code(mailbox, server, stage, answer, code):
    server.answer_next(stage, f"{answer} canary")
    with fails(code) as raised:
        await mailbox.send(outgoing(to=(ANN, BOB)))
    assert server.delivered == [] and "canary" not in str(raised.value)


@pytest.mark.parametrize("stage", ["mail", "rcpt", "data"])
async def test_a_connection_lost_before_the_content_may_be_tried_again(mailbox, server, stage):
    server.drop_next(stage)
    with fails(Code.UNAVAILABLE):
        await mailbox.send(outgoing())
    assert server.delivered == [] and len(server.logins) == 1


async def test_a_goodbye_that_fails_or_hangs_is_still_a_success(mailbox, server):
    server.drop_next("quit")
    assert await mailbox.send(outgoing()) == []
    server.hold_next("quit")
    assert await asyncio.wait_for(mailbox.send(outgoing()), 10) == []
    assert len(server.delivered) == 2


async def test_a_held_send_goes_on_when_released(mailbox, server):
    hold = server.hold_next("content")
    sending = asyncio.create_task(mailbox.send(outgoing()))
    await hold.wait()
    assert server.delivered == []
    hold.release()
    assert await sending == [] and len(server.delivered) == 1


async def test_silence_after_the_content_is_uncertain(mailbox, server, monkeypatch):
    monkeypatch.setattr(smtp, "VERDICT_TIMEOUT", 0.05)
    server.hold_next("accepted")
    with fails(Code.UNCERTAIN):
        await mailbox.send(outgoing())


@pytest.mark.parametrize(("stage", "code"), [("data", Code.TIMEOUT), ("accepted", Code.UNCERTAIN)])
async def test_closing_ends_a_send_to_a_hung_server(mailbox, server, stage, code):
    hold = server.hold_next(stage)
    sending = asyncio.create_task(mailbox.send(outgoing()))
    await hold.wait()
    await mailbox.close()
    with fails(code):
        await asyncio.wait_for(sending, 10)


async def test_a_wrong_password_is_tried_once_and_says_what_to_fix(server):
    async with imap_with(login(server), password="wrong-dummy") as mailbox:
        with fails(Code.NOT_CONNECTED, "SMTP.*MAIL_PASSWORD.*app password"):
            await mailbox.send(outgoing())
    assert len(server.logins) == 1


async def test_a_server_that_offers_only_auth_login_works():
    with running_smtp(OWNER, PASSWORD, auth_exclude_mechanism=["PLAIN"]) as server:
        async with imap_with(login(server)) as mailbox:
            await mailbox.send(outgoing())
    assert len(server.delivered) == 1


async def test_without_a_server_reading_works_and_sending_names_the_setting(imap_account):
    async with imap_with(imap_account.login, smtp_url=None) as mailbox:
        await mailbox.check()
        with fails(Code.NOT_CONNECTED, "SMTP_URL"):
            await mailbox.send(outgoing())


async def test_checking_logs_in_to_smtp_too(imap_account, server):
    async with imap_with(imap_account.login, smtp_url=login(server).smtp_url) as mailbox:
        with fails(Code.NOT_CONNECTED, "SMTP"):
            await mailbox.check()


async def test_an_address_outside_ascii_needs_smtputf8(mailbox, server):
    letter = outgoing(to=("jörg@example.org",))
    await mailbox.send(letter)
    assert server.delivered == [(["jörg@example.org"], letter.raw)]
    with running_smtp(OWNER, PASSWORD, enable_SMTPUTF8=False) as old:
        async with imap_with(login(old)) as mailbox:
            with fails(Code.INVALID, "SMTPUTF8"):
                await mailbox.send(letter)


async def test_a_mail_over_the_servers_limit_is_refused_as_too_large():
    with running_smtp(OWNER, PASSWORD, data_size_limit=100) as server:
        async with imap_with(login(server)) as mailbox:
            with fails(Code.BLOCKED, "too large"):
                await mailbox.send(outgoing())


@pytest.mark.parametrize("address", [f"{ANN}>\r\nRCPT TO:<{BOB}", f"{ANN} <{BOB}>", f"{ANN}, {BOB}", "ann"])
async def test_what_is_not_one_address_is_not_sent_to(mailbox, server, address):
    with fails(Code.INVALID):
        await mailbox.send(replace(outgoing(), recipients=[ANN, address]))
    assert server.delivered == []
