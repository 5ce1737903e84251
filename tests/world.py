"""The secretary among its fakes, seen from where the owner sits."""

import asyncio
import atexit
import itertools
import json
import os
import sqlite3
import sys
import time
from contextlib import AsyncExitStack, closing
from datetime import UTC, datetime, timedelta
from urllib.parse import parse_qs, urlsplit
from zoneinfo import ZoneInfo

from bot.app import open_app
from bot.settings import Settings
from tests.fakes import anthropic, gmail, google, people, telegram
from tests.fakes.clock import FakeClock
from tools.core.actions.dispatcher import Call
from tools.core.caller import Caller, Origin
from tools.core.reader.process import ReaderProcesses

MAIL_TOKEN = "dummy-refresh-token-for-mail"
BERLIN = ZoneInfo("Europe/Berlin")
# A Monday.
START = datetime(2027, 1, 11, 8, tzinfo=BERLIN)

# Shared, since starting them for each test would double the suite's time.
READERS = ReaderProcesses({})
atexit.register(READERS.close)


async def until(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "that never happened"
        await asyncio.sleep(0.002)
    return result


class Surroundings:
    """The fakes, a workspace, and the settings that point at them."""

    def __init__(self, folder, now):
        self.folder, self.workspace = folder, folder / "workspace"
        self.token_file = self.workspace / ".secretary" / "google-token.json"
        self.telegram = telegram.FakeTelegram(now)
        self.model = anthropic.FakeAnthropic()
        self.google = google.FakeGoogle()
        self.gmail = gmail.FakeGmail(self.google.access_tokens, now)
        self.people = people.FakePeople(self.google.access_tokens)
        self.mail_token_file = self.token_file.with_name("gmail-token.json")
        self._now = now

    async def __aenter__(self):
        self._stack = AsyncExitStack()
        for server in (self.telegram, self.model, self.google, self.gmail, self.people):
            await self._stack.enter_async_context(server)
        self.settings = {
            "TELEGRAM_BOT_TOKEN": telegram.TOKEN,
            "TELEGRAM_OWNER_ID": str(telegram.OWNER),
            "ANTHROPIC_API_KEY": anthropic.KEY,
            "TIMEZONE": "Europe/Berlin",
            "WORKSPACE_DIR": str(self.workspace),
            "GOOGLE_CLIENT_ID": google.CLIENT_ID,
            "GOOGLE_CLIENT_SECRET": google.CLIENT_SECRET,
            "TELEGRAM_BASE_URL": self.telegram.url,
            "ANTHROPIC_BASE_URL": self.model.url,
            "LOCAL_MODEL_URLS": "none",
            "GOOGLE_OAUTH_URL": self.google.url,
            "GOOGLE_CALENDAR_URL": self.google.url,
            "GOOGLE_GMAIL_URL": self.gmail.url,
            "GOOGLE_PEOPLE_URL": self.people.url,
        }
        return self

    async def __aexit__(self, *_):
        try:
            await self.stop()
        finally:
            await self._stack.aclose()
        servers = (self.telegram, self.model, self.google, self.gmail, self.people)
        violations = [each for server in servers for each in server.violations]
        assert not violations, violations

    def without(self, *names):
        self.settings = {name: value for name, value in self.settings.items() if name not in names}

    def link_google(self, token=google.REFRESH_TOKEN):
        self.token_file.parent.mkdir(parents=True, exist_ok=True)
        self.token_file.write_text(json.dumps({"refresh_token": token}))

    def link_gmail(self):
        self.google.refresh_tokens.add(MAIL_TOKEN)
        self.mail_token_file.parent.mkdir(parents=True, exist_ok=True)
        self.mail_token_file.write_text(json.dumps({"refresh_token": MAIL_TOKEN}))
        self.mailbox = self.gmail

    def add_gmail(self, address, *, linked=True):
        """One more account at Gmail. Unless it is `linked` already, `sign_in` can link it."""
        token = f"dummy-refresh-token-for-mail-of-{address}"
        self.google.refresh_tokens.add(token)
        other = self.gmail.add_account(address, token)
        if linked:
            path = self.mail_token_file.with_name(f"gmail-token-{len(self.gmail.others) + 1}.json")
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(json.dumps({"refresh_token": token}))
        return other

    def use_imap(self, account):
        self.settings |= account.settings
        self.mailbox = account

    def add_imap(self, account, address, number=2):
        account.settings["MAIL_ADDRESS"] = address
        self.settings |= {
            f"MAIL_{number}_{name.removeprefix('MAIL_')}": value for name, value in account.settings.items()
        }
        return account

    def arrives(self, raw, folder="inbox", *, unread=True, into=None, **ago):
        """Put a mail into the mailbox, or `into` a further one, and return its handle there."""
        at = datetime.fromtimestamp(self._now(), UTC) - timedelta(**ago)
        return (into or self.mailbox).put(raw, folder, at=at, unread=unread and folder != "sent")

    def write_calendar(self, name, text):
        (self.workspace / "calendar").mkdir(parents=True, exist_ok=True)
        (self.workspace / "calendar" / name).write_bytes(text if isinstance(text, bytes) else text.encode())

    @property
    def chat(self):
        return [message for message in self.telegram.sent if not message.deleted]

    @property
    def last(self):
        return self.chat[-1]

    def saying(self, words):
        return [message for message in self.chat if words in message.text]

    def sql(self, statement, *values):
        with closing(sqlite3.connect(self.workspace / ".secretary" / "secretary.db")) as db, db:
            return db.execute(statement, values).fetchall()

    def stored(self):
        """Every byte that the database has written."""
        return b"".join(path.read_bytes() for path in (self.workspace / ".secretary").glob("secretary.db*"))


class World(Surroundings):
    """The whole application in this process, on a fake clock."""

    def __init__(self, folder):
        self.clock = FakeClock(START.astimezone(ZoneInfo("UTC")))
        super().__init__(folder, lambda: self.clock.now().timestamp())
        self._running = None
        self._keys = itertools.count()
        # Whether the owner is new. Otherwise they have been told of the daily brief, and have turned it off.
        self.first_chat = False

    async def start(self, at=None, **settings):
        if at:
            self.clock.set(datetime.fromisoformat(at).astimezone(ZoneInfo("UTC")))
        self.settings |= settings
        loaded = Settings(_env_file=None, **{name.lower(): value for name, value in self.settings.items()})
        self._app_stack = AsyncExitStack()
        self.app = await self._app_stack.enter_async_context(
            open_app(loaded, self.clock, in_terminal=False, readers=READERS)
        )
        if not self.first_chat:
            self.sql("INSERT OR IGNORE INTO marks VALUES ('brief_offered', 'yes')")
            self.sql("INSERT OR IGNORE INTO preferences VALUES ('brief', '[]')")
        self._running = asyncio.create_task(self.app.run())
        await self.settle()
        return self

    async def stop(self):
        if self._running:
            self._running.cancel()
            await asyncio.wait([self._running])
            self._running = None
            await self._app_stack.aclose()

    async def restart(self, down_for=timedelta(), **settings):
        await self.stop()
        self.clock.set(self.clock.now() + down_for)
        await self.start(**settings)

    async def settle(self):
        def quiet():
            assert not self._running.done(), self._running.result()
            return not self.telegram.updates and self.app.settled()

        await until(quiet)

    async def send(self, text, **fields):
        """Write to the bot, and return its newest message once it has finished."""
        self.telegram.message(text, **fields)
        await self.settle()
        return self.chat[-1] if self.chat else None

    async def tap(self, message, label):
        self.telegram.tap(message, message.buttons[label])
        await self.settle()
        return message

    async def open_mail(self, words=""):
        """Open the first mail of /inbox, or of a search for these words, and return the message that shows it."""
        listing = await self.send(f"/inbox {words}".strip())
        await self.tap(listing, next(iter(listing.buttons)))
        return self.last

    async def tap_under_more(self, shown, label):
        return await self.tap(await self.tap(shown, "More"), label)

    async def sign_in(self, command, refresh_token, scope=None):
        """Run that command, approve at Google as that token's account, and paste the answer."""
        self.google.client_type = "desktop"
        [url] = (await self.send(command)).styled("text_link")
        query = {name: value for name, [value] in parse_qs(urlsplit(url).query).items()}
        self.google.challenge = query["code_challenge"], "4/0AdummyCode", query["redirect_uri"]
        self.google.grant = {"refresh_token": refresh_token, "scope": scope or query["scope"].split()[0]}
        self.google.refresh_tokens.add(refresh_token)
        said = len(self.chat)
        await self.send(f"{query['redirect_uri']}/?state={query['state']}&code=4/0AdummyCode")
        return self.chat[said]

    async def jump(self, **span):
        """Move the clock in one leap."""
        self.clock.set(self.clock.now() + timedelta(**span))
        await self.settle()

    async def live(self, **span):
        """Let time pass, waking the program whenever it asked to be."""
        end = self.clock.now() + timedelta(**span)
        while self.clock.now() < end:
            self.clock.set(min(self.clock.next_wake() or end, end))
            await self.settle()

    async def stride(self, **span):
        """Let time pass in leaps of an hour, which is far quicker than living through each poll."""
        end = self.clock.now() + timedelta(**span)
        while (left := end - self.clock.now()) > timedelta():
            await self.jump(seconds=min(left.total_seconds(), 3600))

    async def tool(self, name, /, caller=None, key=None, **arguments):
        """Call a tool as the agent would, and return its result."""
        caller = caller or Caller(Origin.CHAT, "agent", self.clock.now())
        arguments = {each.removesuffix("_"): value for each, value in arguments.items()}
        [answer] = await self.app.dispatcher.run(caller, [Call(name, arguments, key or f"test:{next(self._keys)}")])
        await self.settle()
        return json.loads(json.dumps(answer.body))

    async def card(self, name, /, **arguments):
        result = await self.tool(name, **arguments)
        assert result.get("status") == "awaiting_owner", result
        return self.last

    async def approve(self, name, /, **arguments):
        """Propose a write and tap its card's first button. Returns the card, by then a receipt."""
        card = await self.card(name, **arguments)
        return await self.tap(card, next(iter(card.buttons)))

    async def events(self, start="2027-01-01", end="2027-12-31", **arguments):
        result = await self.tool("calendar_list", from_=start, to=end, **arguments)
        assert result["ok"] and "status" not in result, result
        return result["items"]

    async def mails(self, **arguments):
        result = await self.tool("mail_search", **arguments)
        assert result["ok"] and "status" not in result, result
        return result["items"]

    async def subjects(self, **arguments):
        return [unfenced(each["subject"]) for each in await self.mails(**arguments)]

    async def mail_id(self, query):
        [found] = await self.mails(query=query)
        return found["id"]

    async def starts(self, *span):
        """Each occurrence as its local start and its title."""
        return [
            f"{each['timing'].get('start', each['timing'].get('start_date'))[5:16]} {each['title']}"
            for each in await self.events(*span)
        ]


class Process(Surroundings):
    """The real program in a process of its own, on the real clock."""

    command = (sys.executable, "-m", "bot")

    def __init__(self, folder):
        super().__init__(folder, time.time)
        self.process = None
        self.log = folder / "log"

    @property
    def environment(self):
        inherited = {name: os.environ[name] for name in ("PATH", "PYTHONPATH") if name in os.environ}
        return {**inherited, "PYTHONUTF8": "1", "TZ": "UTC", **self.settings}

    async def spawn(self, *arguments, **streams):
        streams = {"stdin": asyncio.subprocess.DEVNULL} | streams
        return await asyncio.create_subprocess_exec(
            *self.command, *arguments, cwd=self.folder, env=self.environment, **streams
        )

    async def start(self):
        polls = self.telegram.count("getUpdates")
        with self.log.open("ab") as log:
            self.process = await self.spawn("run", stderr=log)
        await until(lambda: self.telegram.count("getUpdates") > polls or self.process.returncode is not None)
        assert self.process.returncode is None, self.log.read_text()
        # Or a test that runs at 07:30 would get a brief. The benchmark's bare bot has no workspace.
        if self.workspace.exists():
            self.sql("INSERT OR IGNORE INTO preferences VALUES ('brief', '[]')")

    async def stop(self):
        """As `kill -9` does."""
        if self.process and self.process.returncode is None:
            self.process.kill()
            await self.process.wait()

    async def finish(self, *arguments, typed=""):
        """Run a command to its end, and return its exit code, output and errors."""
        pipe = asyncio.subprocess.PIPE
        process = await self.spawn(*arguments, stdin=pipe, stdout=pipe, stderr=pipe)
        try:
            output, errors = await asyncio.wait_for(process.communicate(typed.encode()), 60)
        except BaseException:
            process.kill()
            await process.wait()
            raise
        return process.returncode, output.decode(), errors.decode()

    async def hear(self, words):
        return (await until(lambda: self.saying(words)))[-1]


def unfenced(text):
    return text.removeprefix("<outside>").removesuffix("</outside>")


def ics(*events, header=""):
    """A calendar file from events, each given as its lines."""
    body = "".join(f"BEGIN:VEVENT\n{event.strip()}\nEND:VEVENT\n" for event in events)
    text = f"BEGIN:VCALENDAR\nVERSION:2.0\nPRODID:-//tests//EN\n{header}\n{body}END:VCALENDAR"
    return "".join(f"{line.strip()}\r\n" for line in text.splitlines() if line.strip())
