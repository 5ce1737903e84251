"""The door, as the rest of the program sees it. Its server is only imported once a port is set."""

import asyncio
from contextlib import AsyncExitStack
from functools import partial

from bot.door import tokens
from bot.door.tokens import is_revoked
from bot.settings import Settings
from tools.assist.services import Services
from tools.calendar.api import change_feed
from tools.core.feature import Feature
from tools.mail.api import mailbox_addresses

__all__ = ["feature", "is_revoked"]


def feature(settings: Settings, services: Services, stack: AsyncExitStack) -> Feature:
    bind = partial(_bind_early_tokens, services)
    if settings.door_port is None:
        return Feature(listen=bind, after_restore=tokens.end_cursors)
    from bot.door.server import Server

    server = Server(settings, services, bind)
    stack.push_async_callback(server.close)
    return Feature(start=server.open, status=server.status, listen=bind, after_restore=tokens.end_cursors)


async def _bind_early_tokens(services: Services) -> None:
    """No calendar or mailbox is known before the first start, so a token made by then gets those that it finds."""
    if await tokens.any_unbound(services.db.read):
        await asyncio.gather(services.calendars.change_feed.refresh(), services.mail.freshness.mirror_gaps())
        async with services.db.write() as tx:
            await tokens.bind(tx, [each.id for each in await change_feed.calendars(tx)], await mailbox_addresses(tx))
