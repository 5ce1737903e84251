"""The connection to an IMAP server: logging in, IDLE, and servers that hang or hang up."""

import asyncio
import logging
import subprocess
import sys
from contextlib import aclosing

import pytest

from tests.contract.mailboxes import (
    NOW,
    SINCE,
    fails,
    imap_with,
    mail,
    outgoing,
    subjects,
)
from tests.fakes.dovecot import PASSWORD
from tests.fakes.relay import Relay
from tools.core.errors import Code
from tools.mail.adapters.imap import connection, idle
from tools.mail.provider import Query, TidyAction, Tidying

# A call that should end at once would otherwise wait for the adapter's own, much longer, limits.
PATIENCE = 10


@pytest.fixture
def app(request):
    return request.getfixturevalue(getattr(request, "param", "imap_account"))


on_bare_server = pytest.mark.parametrize("app", ["bare_account"], indirect=True)


@pytest.fixture
async def network(app):
    async with Relay(app.dovecot.port) as relay:
        yield relay


@pytest.fixture
async def mailbox(app, network):
    async with imap_with(app.login, imap_url=f"imap://127.0.0.1:{network.port}") as adapter:
        yield adapter


async def one_mail(app, mailbox):
    handle = app.put(mail("a"), at=NOW)
    return handle, (await mailbox.search(Query(), 1))[0]


@pytest.mark.parametrize("password", ["wrong-dummy", "wröng\r\ndummy"])
async def test_a_wrong_password_says_what_to_fix(app, password):
    async with imap_with(app.login, password=password) as mailbox:
        with fails(Code.NOT_CONNECTED, "IMAP.*MAIL_PASSWORD.*app password"):
            await mailbox.check()


async def test_a_login_that_fails_for_now_is_not_a_wrong_password(mailbox, network):
    network.answer(b"LOGIN", b"NO [UNAVAILABLE] The backend is down")
    with fails(Code.UNAVAILABLE):
        await mailbox.check()
    network.drop_at(b"LOGIN", after=False)
    with fails(Code.UNAVAILABLE):
        await mailbox.check()
    await mailbox.check()


async def test_logs_and_errors_hold_no_password_and_no_mail(app, mailbox, network, caplog):
    caplog.set_level(logging.DEBUG)
    logging.getLogger("imapclient").setLevel(logging.NOTSET)
    # The other app uses the same library.
    with caplog.at_level(logging.WARNING):
        app.put(mail("a", "canary"), at=NOW)
    refs = await mailbox.search(Query(["canary"]), 1)
    assert await subjects(mailbox, refs) == ["a"]
    network.answer(b"FETCH", f"NO canary {PASSWORD}".encode())
    with fails(Code.UNAVAILABLE) as raised:
        await mailbox.fetch(refs)
    told = caplog.text + str(raised.value)
    assert "canary" not in told and PASSWORD not in told
    assert raised.value.__cause__ is None and raised.value.__context__ is None


async def test_a_connection_is_kept_and_a_stale_one_is_replaced_unnoticed(app, mailbox, network, monkeypatch):
    _, ref = await one_mail(app, mailbox)
    await asyncio.gather(*(mailbox.fetch([ref]) for _ in range(3)))
    assert network.connections == 1
    network.cut()
    assert await subjects(mailbox, [ref]) == ["a"]
    monkeypatch.setattr(connection, "PROBE_TIMEOUT", 0.05)
    network.forget()
    assert await subjects(mailbox, [ref]) == ["a"]
    assert network.connections == 3


async def test_a_silent_server_is_a_timeout(mailbox, network, monkeypatch):
    monkeypatch.setattr(connection, "TIMEOUT", 0.2)
    network.hang_at(b"LIST")
    with fails(Code.TIMEOUT):
        await mailbox.changes(None, SINCE, [])


async def test_a_cancelled_call_lets_go_of_its_connection_and_does_no_more(app, mailbox, network):
    handle, ref = await one_mail(app, mailbox)
    network.hang_at(b" SELECT")
    call = asyncio.create_task(mailbox.tidy(Tidying(ref, TidyAction.TRASH)))
    async with asyncio.timeout(PATIENCE):
        await network.struck.wait()
        call.cancel()
        await asyncio.wait([call])
        await network.emptied()
        assert await subjects(mailbox, [ref]) == ["a"]
    assert call.cancelled() and app.folder_of(handle) == "inbox"


@pytest.mark.parametrize(
    ("at", "code"), [(None, Code.UNAVAILABLE), (b"LIST", Code.UNAVAILABLE), (b"APPEND", Code.UNCERTAIN)]
)
async def test_closing_ends_a_call_to_a_hung_server(mailbox, network, at, code):
    if at:
        network.hang_at(at)
    else:
        network.is_silent = True
    call, queued = (asyncio.create_task(each) for each in (mailbox.save_draft(outgoing()), mailbox.check()))
    async with asyncio.timeout(PATIENCE):
        await network.struck.wait()
        await mailbox.close()
        with fails(code):
            await call
        with fails(Code.UNAVAILABLE):
            await queued
    assert network.connections == 1


async def test_a_process_can_exit_while_a_server_withholds_its_greeting(network):
    network.is_silent = True
    program = f"""
import asyncio, sys
from tools.mail.adapters.imap.mailbox import Imap, ImapLogin

async def main():
    call = asyncio.create_task(Imap(ImapLogin("a", "dummy", "imap://127.0.0.1:{network.port}", None)).check())
    await asyncio.to_thread(sys.stdin.read)
asyncio.run(main())
"""
    process = await asyncio.create_subprocess_exec(sys.executable, "-c", program, stdin=subprocess.PIPE)
    await asyncio.wait_for(network.struck.wait(), 60)
    process.stdin.close()
    assert await asyncio.wait_for(process.wait(), PATIENCE) == 0


async def test_idle_has_its_own_connection_and_wakes_for_new_mail(app, mailbox, network):
    async with asyncio.timeout(PATIENCE), aclosing(mailbox.watch()) as signals:
        await anext(signals)
        woken = asyncio.ensure_future(anext(signals))
        await mailbox.changes(None, SINCE, [])
        assert not woken.done() and network.connections == 2
        app.put(mail("a"), at=NOW)
        await woken


async def test_watching_fails_when_its_connection_drops(mailbox, network):
    async with asyncio.timeout(PATIENCE), aclosing(mailbox.watch()) as signals:
        await anext(signals)
        network.cut()
        with fails(Code.UNAVAILABLE):
            await anext(signals)


async def test_idle_is_renewed_which_also_shows_a_dead_connection(mailbox, network, monkeypatch):
    monkeypatch.setattr(idle, "RENEWAL", 0.01)
    monkeypatch.setattr(idle, "PAUSE", 0)
    monkeypatch.setattr(connection, "TIMEOUT", 1.0)
    async with asyncio.timeout(PATIENCE), aclosing(mailbox.watch()) as signals:
        for _ in range(3):
            await anext(signals)
        assert network.heard.count(b"IDLE") == 3
        network.forget()
        with fails(Code.TIMEOUT):
            await anext(signals)


async def test_closing_ends_the_watch_and_its_connection(mailbox, network):
    async with asyncio.timeout(PATIENCE), aclosing(mailbox.watch()) as signals:
        await anext(signals)
        woken = asyncio.ensure_future(anext(signals))
        await mailbox.check()
        await mailbox.close()
        with fails(Code.UNAVAILABLE):
            await woken
        await network.emptied()


@on_bare_server
async def test_watching_ends_where_there_is_no_idle(mailbox):
    assert [_ async for _ in mailbox.watch()] == []
