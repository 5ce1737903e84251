"""The door, as the rest of the program sees it. Its server is only imported once a port is set."""

from contextlib import AsyncExitStack
from functools import partial

from bot.door import tokens
from bot.settings import Settings
from tools.assist.desk import Desk
from tools.calendar.api import change_feed
from tools.core.feature import Feature


def feature(settings: Settings, desk: Desk, stack: AsyncExitStack) -> Feature:
    bind = partial(_bind_early_tokens, desk)
    if settings.door_port is None:
        return Feature(listen=bind)
    from bot.door.server import Server

    server = Server(settings, desk, bind)
    stack.push_async_callback(server.close)
    return Feature(start=server.open, status=server.status, listen=bind)


async def _bind_early_tokens(desk: Desk) -> None:
    """No calendar is known before the first start, so a token made by then gets those that it finds."""
    if await tokens.any_unbound(desk.db.read):
        await desk.calendars.following.refresh()
        async with desk.db.write() as tx:
            await tokens.bind(tx, [each.id for each in await change_feed.calendars(tx)])
