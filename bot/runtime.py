"""The wired application, and how its parts run and end together."""

import asyncio
from collections.abc import Callable, Coroutine, Sequence
from dataclasses import dataclass
from typing import Any

from bot.agent.models.protocol import Model
from bot.agent.prompt import PromptBuilder
from bot.chat.channel import Channel
from bot.chat.inbox import Handover, Inbox
from bot.terminal import TerminalChannel
from tools.core.actions.dispatcher import Dispatcher
from tools.core.feature import Command
from tools.core.jobs.background import Tasks
from tools.core.jobs.worker import Worker
from tools.core.storage.db import Database


@dataclass(frozen=True)
class App:
    db: Database
    dispatcher: Dispatcher
    channel: Channel
    inbox: Inbox
    handover: Handover
    menu: Sequence[Command]
    workers: Sequence[Worker]
    listeners: Sequence[Callable[[], Coroutine[Any, Any, None]]]
    model: Model | None
    prompts: PromptBuilder

    def settled(self) -> bool:
        """Whether nothing more will happen until the owner writes or time passes."""
        return self.handover.caught_up.is_set() and all(worker.resting for worker in self.workers)

    async def run(self) -> None:
        """Until the channel ends. If any part dies, all do, so that none is missing unnoticed."""
        listening = asyncio.create_task(self.channel.listen(self.inbox, self.menu, self.settled))
        tasks = [listening, *(asyncio.create_task(worker.run()) for worker in self.workers)]
        # These may end: they only make something happen sooner than a timer would.
        optional = Tasks()
        for work in (self._warm_up, *self.listeners):
            optional.spawn(work())
        try:
            for ended in (await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED))[0]:
                if ended.cancelled():
                    # Passed on as it is, that would look like a stop which was asked for.
                    raise RuntimeError("A worker was cancelled while the program ran.")
                ended.result()
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, optional.close(), return_exceptions=True)

    async def _warm_up(self) -> None:
        """Load the model's SDK after the first poll, so that neither the start nor the first answer waits for it."""
        await self.handover.caught_up.wait()
        if self.model and not isinstance(self.channel, TerminalChannel):
            await self.model.ready()
