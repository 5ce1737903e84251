"""The terminal chat on the tests' stand-in for Google, opening with the brief, the inbox and a card."""

import asyncio
import logging
import math
import os
import sys
import time
from contextlib import redirect_stdout, suppress
from dataclasses import replace
from io import StringIO
from pathlib import Path
from tempfile import TemporaryDirectory

from bot.app import open_app
from bot.chat.incoming import Incoming
from bot.mail_settings import NUMBERED
from bot.redaction import Redactor, log_to_stderr
from bot.settings import Settings, load_settings, setting_names
from scripts.demonstration import sample
from tests.world import Surroundings, until
from tools.core.actions.dispatcher import Call
from tools.core.caller import Caller, Origin
from tools.core.errors import StartError
from tools.core.time.clock import SystemClock

# Only these of the user's own settings count, so that the demo cannot reach a real account.
KEPT = ("model", "small_model", "anthropic", "timezone", "daily_budget")

OPENING = """\
This is a demo. The mailbox and the calendar are made up and live on this machine.
No mail reaches anyone, and everything is erased when you leave.
"""
WITH_A_MODEL = "It uses the model that you have set, at that model's price. Try: what should I answer first?"
WITHOUT_A_MODEL = "No model is set, so only commands and choices work. With ANTHROPIC_API_KEY, you can write freely."
CARD = "Nothing is sent until you choose to. The demo wrote this reply, as a model would for “tell Marta yes”:"
NEXT = "Also try /open, /week, /codes, /remind in 1 minute stretch, or /settings language de."


class DemoSurroundings(Surroundings):
    async def stop(self):
        """The application has ended by then."""


class Tour:
    """Stands in for the terminal's `listen`, and hands over to it at the end."""

    def __init__(self, app):
        self._app = app

    async def listen(self, inbox, commands, settled):
        inbox.mark_drained()
        # What is said while an account is first read is no part of the tour.
        with redirect_stdout(StringIO()):
            await self._settle()
            await self._type("/mail_access send")
        for command in ("/brief", "/inbox"):
            print(f"> {command}\n")
            await self._type(command)
        print(f"{CARD}\n")
        await self._propose_a_reply()
        print(NEXT)
        await self._app.channel.listen(inbox, commands, settled)

    async def _settle(self):
        await until(self._app.settled, seconds=math.inf)

    async def _type(self, command):
        await self._app.inbox.receive([Incoming(key=f"demo:{command}", sent_at=self._app.db.clock.now(), text=command)])
        await self._settle()

    async def _propose_a_reply(self):
        caller = Caller(Origin.CHAT, "agent", self._app.db.clock.now())
        found = await self._app.dispatcher.call(caller, Call("mail_search", {"query": sample.QUESTION}, "demo:search"))
        reply = {"reply_to": found["items"][0]["id"], "body": "Yes, gladly. See you on Saturday!"}
        await self._app.dispatcher.call(caller, Call("mail_compose", reply, "demo:reply"))
        await self._settle()


def demo_settings(own, surroundings):
    # Settings reads the environment by itself.
    for name in list(os.environ):
        if name.upper() in setting_names() or NUMBERED.fullmatch(name.lower()):
            del os.environ[name]
    stand_ins = {
        name.lower(): value for name, value in surroundings.settings.items() if name.startswith(("GOOGLE", "WORKSPACE"))
    }
    kept = {name: value for name, value in own if name.startswith(KEPT)}
    return Settings(_env_file=None, **stand_ins).model_copy(update=kept)


async def run(own, folder):
    clock = SystemClock()
    async with DemoSurroundings(folder, time.time) as surroundings:
        surroundings.link_google()
        surroundings.link_gmail()
        sample.fill_calendar(surroundings.google, clock.now().astimezone(own.zone))
        sample.fill_mailbox(surroundings)
        async with open_app(demo_settings(own, surroundings), clock, in_terminal=True) as app:
            print(OPENING + (WITH_A_MODEL if app.model else WITHOUT_A_MODEL) + "\n")
            await replace(app, channel=Tour(app)).run()


def main():
    try:
        own = load_settings()
    except StartError as error:
        sys.exit(f"demo: {error}")
    log_to_stderr(Redactor(own.secrets), logging.ERROR)
    with TemporaryDirectory() as folder, suppress(KeyboardInterrupt):
        asyncio.run(run(own, Path(folder)))


if __name__ == "__main__":
    main()
