"""What a program meets in years: a full disk, a clock that jumps, a laptop's sleep, and a stop while work hangs."""

import asyncio
import re
import resource
import signal
import sys
from dataclasses import replace
from datetime import timedelta

import pytest

from bot.runtime import App
from tests.fakes.anthropic import call, say
from tests.fakes.relay import Relay
from tests.letters import letter
from tests.world import until
from tools.core.jobs import scheduler
from tools.core.jobs.background import Tasks
from tools.core.jobs.scheduler import JobKind
from tools.core.jobs.worker import Worker
from tools.core.storage.db import open_database
from tools.core.time import clock

limits_file_size = pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="only Linux limits another process")


def patched(real, *statements):
    """Run the program with `statements` carried out before it starts."""
    real.command = (sys.executable, "-c", "\n".join([*statements, "import bot.__main__"]))


async def at_rest(real):
    await until(lambda: not real.telegram.updates and not real.sql("SELECT 1 FROM outbox WHERE state = 'waiting'"))


def fill_disk(real):
    """No file may grow past the write-ahead log, so no commit fits. The program's own log is smaller, and goes on."""
    size = (real.workspace / ".secretary" / "secretary.db-wal").stat().st_size
    resource.prlimit(real.process.pid, resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))


def make_room(real):
    resource.prlimit(real.process.pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY, resource.RLIM_INFINITY))


@limits_file_size
async def test_on_a_full_disk_nothing_is_confirmed_or_paid_for_twice_and_with_room_all_goes_on(real):
    real.link_google()
    await real.start()
    await until(lambda: real.google.count("/events"))
    real.model.will(say("Thinking", pause=(answering := asyncio.Event())))
    real.model.otherwise = say("Answered.")
    real.telegram.message("hello")
    await until(lambda: real.model.requests)
    real.telegram.message("/connect_calendar")
    linking = real.google.fail("/device/code", hold=asyncio.Event())
    await until(linking.reached.is_set)
    real.telegram.message("/remind 0.05m tea")
    await real.hear("Reminder set")
    await at_rest(real)

    fill_disk(real)
    said, polls = len(real.chat), real.telegram.count("getUpdates")
    for held in (answering, linking.hold):
        held.set()
    real.telegram.message("/todo milk")
    await until(lambda: real.telegram.count("getUpdates") >= polls + 4)
    assert [each["message"]["text"] for each in real.telegram.updates] == ["/todo milk"]
    [told] = real.chat[said:]
    assert "disk, which may be full" in told.text and len(real.model.requests) == 1
    errors = re.findall(" ERROR (.*)", real.log.read_text())
    assert "disk" in real.log.read_text() and sorted(errors) == sorted(set(errors))
    assert "Traceback" not in real.log.read_text()

    make_room(real)
    for words in ("Task added", "⏰ tea", "Answered."):
        await real.hear(words)
    await at_rest(real)
    assert len(real.saying("Task added")) == len(real.saying("⏰")) == 1 and not real.saying("set it aside")
    assert real.sql("PRAGMA integrity_check") == [("ok",)]


async def test_start_on_a_full_disk_says_so_in_one_line(real):
    await real.start()
    await real.stop()
    size = (real.workspace / ".secretary" / "secretary.db-wal").stat().st_size
    patched(real, "import resource", f"resource.setrlimit(resource.RLIMIT_FSIZE, ({size}, {size}))")
    code, _, errors = await real.finish("run")
    assert code == 1 and errors.count("\n") == 1 and "disk" in errors and "WORKSPACE_DIR" in errors, errors


@limits_file_size
async def test_message_that_left_as_the_disk_filled_is_not_sent_again(real):
    await real.start()
    sending = real.telegram.fail("sendMessage", hold=asyncio.Event())
    real.telegram.message("/todo milk")
    await sending.reached.wait()
    await until(lambda: not real.telegram.updates)
    fill_disk(real)
    sending.hold.set()
    polls = real.telegram.count("getUpdates")
    real.telegram.message("/todo bread")
    await until(lambda: real.telegram.count("getUpdates") >= polls + 3)
    make_room(real)
    await real.hear("bread")
    assert len(real.saying("milk")) == 1


class Unsteady(clock.SystemClock):
    """The real clock, which someone sets."""

    ahead = timedelta()

    def now(self):
        return super().now() + self.ahead


@pytest.fixture
def unsteady(gmail, monkeypatch):
    monkeypatch.setattr(clock, "_LONGEST_NAP", 0.02)
    gmail.clock = Unsteady()
    return gmail


async def test_clock_that_jumps_forward_rings_what_it_skipped_once_and_going_back_rings_nothing_again(unsteady):
    await unsteady.start()
    for request in ("1h tea", "every day 8:00 pills", "9d rent"):
        await unsteady.send(f"/remind {request}")
    unsteady.clock.ahead = timedelta(days=3)
    await until(lambda: len(unsteady.saying("⏰")) == 2)
    await unsteady.settle()
    unsteady.clock.ahead = timedelta()
    await unsteady.send("/remind 0.01m eggs")
    await until(lambda: unsteady.saying("⏰ eggs"))
    unsteady.clock.ahead = timedelta(days=2)
    await unsteady.settle()
    rung = [each.text for each in unsteady.saying("⏰")]
    assert sorted(text.split("\n")[0] for text in rung) == ["⏰ eggs", "⏰ pills", "⏰ tea"]
    assert ["Late" in text for text in rung] == [True, True, False]


async def test_clock_that_is_set_back_holds_up_no_retry_and_rings_nothing_early(unsteady):
    unsteady.link_google()
    await unsteady.start()
    await unsteady.send("/remind 1h tea")
    card = await unsteady.card("calendar_create", title="Dentist", start="2099-01-05T10:00", end="2099-01-05T11:00")
    unsteady.google.fail("POST /calendar", 429, headers={"retry-after": "200"})
    await unsteady.tap(card, "Add")
    unsteady.model.error(429, "rate_limit_error", headers={"retry-after": "200"})
    unsteady.model.will(say("Answered."))
    await unsteady.send("hello")
    unsteady.telegram.flood("getUpdates", 200)
    unsteady.telegram.cut()
    await until(lambda: "slow down" in (unsteady.app.channel.problem or ""))
    unsteady.clock.ahead = -timedelta(days=1)
    unsteady.telegram.message("/todo milk")
    await until(lambda: all(map(unsteady.saying, ("Event added", "Answered.", "Task added"))))
    assert not unsteady.saying("⏰")


async def test_clock_that_is_set_back_brings_a_poll_forward_and_no_other_job(unsteady):
    ran = []

    async def run(job):
        ran.append(job.kind)

    async with open_database(unsteady.folder / "jobs.db", unsteady.clock) as db:
        worker = scheduler.Scheduler(db, [JobKind("poll", run, polls=True), JobKind("ring", run)], asyncio.Event())
        async with db.write() as tx:
            for kind in ("ring", "poll"):
                await scheduler.put(tx, kind, "", tx.now + timedelta(hours=1))
        running = asyncio.create_task(worker.run())
        await until(lambda: worker.resting)
        unsteady.clock.ahead = -timedelta(days=1)
        await until(lambda: ran and worker.resting)
        running.cancel()
        await asyncio.wait([running])
    assert ran == ["poll"]


async def test_clock_that_is_set_back_holds_up_no_message(unsteady):
    await unsteady.start()
    unsteady.telegram.flood("sendMessage", 200)
    await unsteady.send("/todo milk")
    unsteady.clock.ahead = -timedelta(days=1)
    await until(lambda: unsteady.saying("Task added"))


async def test_clock_that_is_set_back_stops_no_polling_for_mail_and_events(unsteady):
    unsteady.link_google()
    await unsteady.start()
    unsteady.arrives(letter("Lunch"))
    listings = unsteady.google.count("/events")
    unsteady.clock.ahead = -timedelta(days=1)
    await until(lambda: unsteady.sql("SELECT 1 FROM mail") and unsteady.google.count("/events") > listings)


async def test_woken_from_sleep_with_dead_connections_it_rings_answers_and_listens_again(real):
    # The poll's silence is noticed ten seconds after this.
    patched(real, "import bot.telegram.channel as channel", "channel.LONG_POLL = 1")
    await real.start()
    real.model.will(say("Thinking", pause=asyncio.Event()), say("Answered."))
    real.telegram.message("hello")
    await until(lambda: real.model.requests)
    real.telegram.message("/remind 0.05m tea")
    await real.hear("Reminder set")
    await at_rest(real)
    await real.telegram.fail("getUpdates", hold=asyncio.Event()).reached.wait()
    real.process.send_signal(signal.SIGSTOP)
    real.model.cut()
    real.telegram.message("/todo milk")
    await asyncio.sleep(3)
    real.process.send_signal(signal.SIGCONT)
    await real.hear("Task added")
    assert len(real.saying("⏰ tea")) == len(real.saying("Answered.")) == 1
    assert "Traceback" not in real.log.read_text()


async def stops_on_sigterm(real):
    real.process.send_signal(signal.SIGTERM)
    assert await asyncio.wait_for(real.process.wait(), 5) == 0
    assert "Traceback" not in real.log.read_text()


async def test_sigterm_stops_it_while_the_model_google_and_telegram_hang_and_the_next_start_goes_on(real):
    real.link_google()
    real.link_gmail()
    # Each link asks for a token: the first hangs there, and the second at its API.
    token = real.google.fail("/token", hold=asyncio.Event())
    apis = [fake.fail("GET /", hold=asyncio.Event()) for fake in (real.google, real.gmail)]
    sending = real.telegram.fail("sendMessage", hold=asyncio.Event())
    await real.start()
    real.model.will(call("reminder_create", text="tea", in_minutes=60), say("Thinking", pause=asyncio.Event()))
    real.telegram.message("tea in an hour")
    await until(lambda: token.reached.is_set() and any(each.reached.is_set() for each in apis))
    await until(lambda: sending.reached.is_set() and len(real.model.requests) == 2)
    await stops_on_sigterm(real)
    assert "without waiting" not in real.log.read_text()
    real.model.will(say("Answered."))
    await real.start()
    await real.hear("Answered.")
    assert len(real.saying("Reminder set")) == 1


@pytest.mark.parametrize("command", [b"LOGIN", b"IDLE"])
async def test_sigterm_stops_it_while_imap_hangs(real, imap_account, command):
    async with Relay(imap_account.dovecot.port) as relay:
        real.use_imap(imap_account)
        real.without("ANTHROPIC_API_KEY")
        real.settings["IMAP_URL"] = f"imap://127.0.0.1:{relay.port}"
        relay.hang_at(command)
        await real.start()
        await until(relay.struck.is_set)
        await stops_on_sigterm(real)
    assert "without waiting" not in real.log.read_text()


async def test_sigterm_stops_it_while_a_thread_parses_a_file_and_the_next_start_reads_the_file(real):
    command = real.command
    patched(
        real,
        "import pathlib, bot.capture.receiver",
        "def parse_for_ever(*_):\n    pathlib.Path('parsing').touch()\n    while True: pass",
        "bot.capture.receiver.FileReceiver._fenced = parse_for_ever",
    )
    await real.start()
    real.telegram.document("minutes.txt", b"We met.", "text/plain", caption="sum this up")
    await until((real.folder / "parsing").exists)
    await stops_on_sigterm(real)
    real.command = command
    real.model.will(say("They met."))
    await real.start()
    await real.hear("They met.")


async def crash():
    raise KeyError("words from a mail")


class Idle(Worker):
    async def work(self):
        return None


async def test_task_that_crashes_is_logged_by_its_place_and_not_by_its_words(caplog):
    for owner in (Tasks(), Idle(clock.SystemClock(), asyncio.Event())):
        caplog.clear()
        await asyncio.wait([owner.spawn(crash())])
        assert "KeyError" in caplog.text and "in crash" in caplog.text and "KeyError: 'words" not in caplog.text


async def test_listener_that_crashes_is_logged_and_the_chat_goes_on(unstarted, monkeypatch, caplog):
    run = App.run
    monkeypatch.setattr(App, "run", lambda app: run(replace(app, listeners=[crash])))
    await unstarted.start()
    assert "Task added" in (await unstarted.send("/todo milk")).text
    assert "KeyError" in caplog.text


async def test_worker_that_is_cancelled_by_mistake_ends_the_program_with_an_error(world):
    class Cancelled(Idle):
        async def work(self):
            raise asyncio.CancelledError

    await world.stop()
    app = replace(world.app, channel=Deaf(), workers=[Cancelled(world.clock, asyncio.Event())], listeners=[])
    with pytest.raises(RuntimeError, match="cancelled"):
        await app.run()


class Deaf:
    async def listen(self, *_):
        await asyncio.Event().wait()


async def test_worker_whose_failed_write_wakes_itself_waits_and_logs_the_fault_once(world, caplog):
    signal, tries = asyncio.Event(), []

    class Failing(Worker):
        async def work(self):
            tries.append(world.clock.now())
            signal.set()
            await asyncio.sleep(0)
            raise KeyError

    worker = Failing(world.clock, signal)
    running = asyncio.create_task(worker.run())
    for _ in range(3):
        await until(lambda: worker.resting or len(tries) > 3)
        await world.jump(minutes=1)
    running.cancel()
    assert len(tries) == len(set(tries)) and caplog.text.count("Failing failed") == 1
