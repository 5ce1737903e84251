"""How often an account is tried once its password is refused, or its provider has named a wait."""

from datetime import timedelta

import pytest

from tests.fakes.clock import FakeClock
from tests.world import START
from tools.core.errors import Code, Failure, LoginRefused
from tools.core.jobs.background import Tasks
from tools.core.jobs.backoff import LONGEST_LOCK_OUT
from tools.core.jobs.sync_runner import MOST_QUICK_TRIES, WAIT_WHEN_REFUSED, SyncRunner
from tools.core.storage.db import open_database


class Account:
    label = outage_name = "The server"

    def __init__(self):
        self.password = "wrong"
        self.failure = LoginRefused(Code.DENIED, "Refused.")
        self.tries = 0

    def connection_id(self):
        return self.password

    async def sync(self):
        self.tries += 1
        if self.failure:
            raise self.failure


@pytest.fixture
def clock():
    return FakeClock(START)


@pytest.fixture
def account():
    return Account()


@pytest.fixture
async def runner(tmp_path, clock, account):
    async with open_database(tmp_path / "db", clock) as db:
        yield SyncRunner(db, Tasks(), account, timedelta(minutes=5))


async def read_often(runner):
    return [await runner.refresh(30) for _ in range(10)]


async def test_reads_stop_sending_a_refused_password_and_still_say_why(runner, account, clock):
    assert await read_often(runner) == [account.failure] * 10
    assert account.tries == MOST_QUICK_TRIES
    clock.set(START + WAIT_WHEN_REFUSED)
    await read_often(runner)
    assert account.tries == MOST_QUICK_TRIES + 1


async def test_new_credentials_are_tried_at_once(runner, account):
    await read_often(runner)
    account.password = "right"
    account.failure = None
    assert await runner.refresh(30) is None


async def test_outage_holds_no_read_back(runner, account):
    account.failure = Failure(Code.UNAVAILABLE, "Down.")
    await read_often(runner)
    assert account.tries == 10


async def test_crash_is_a_failure_that_quotes_nothing(runner, account, caplog):
    account.failure = KeyError("a private subject")
    failure = await runner.refresh(30)
    assert failure.message == "The server gave an answer that I cannot read."
    assert "KeyError" in caplog.text and "private" not in caplog.text


@pytest.mark.parametrize(("named", "obeyed"), [(900, 900), (86_400, LONGEST_LOCK_OUT)])
async def test_providers_own_wait_holds_reads_back(runner, account, clock, named, obeyed):
    account.failure = Failure(Code.RATE_LIMITED, "Wait.", retry_after=named)
    await read_often(runner)
    clock.set(START + timedelta(seconds=obeyed - 1))
    assert await read_often(runner) == [account.failure] * 10 and account.tries == 1
    clock.set(START + timedelta(seconds=obeyed))
    account.failure = None
    assert await runner.refresh(30) is None
