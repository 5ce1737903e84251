"""The door, as the rest of the program sees it. Each server is only imported once its port is set."""

import asyncio
import logging
from contextlib import AsyncExitStack
from functools import partial
from importlib.util import find_spec

from bot.door import tokens
from bot.door.gate import Gate
from bot.door.oauth import deadlines, grants
from bot.door.tokens import is_revoked
from bot.settings import Settings, host_of
from tools.assist.services import Services
from tools.calendar.api import change_feed
from tools.core.feature import Command, Feature, Request, Retention
from tools.core.net.guarded_fetch import GuardedFetcher
from tools.core.open_items.item import ItemSource, Look, OpenItem, fault
from tools.core.storage.db import Tx
from tools.core.text.i18n import deferred, tr
from tools.mail.api import mailbox_addresses

__all__ = ["features", "is_revoked"]

log = logging.getLogger(__name__)


def features(settings: Settings, services: Services, stack: AsyncExitStack, fetcher: GuardedFetcher) -> list[Feature]:
    bind = partial(_bind_early_tokens, services)
    gate = Gate(services.db, bind)
    found = [
        Feature(
            listen=bind,
            jobs=deadlines.jobs(services.db),
            after_restore=_after_restore,
            retention=[Retention(30, grants.erase)],
        )
    ]
    if settings.door_port:
        found.append(_http(settings, services, stack, gate))
    if settings.mcp_port:
        found += _mcp(settings, services, stack, gate, fetcher)
    return found


def _hosts(*urls: str | None) -> list[str]:
    return [host_of(url) for url in urls if url]


def _http(settings: Settings, services: Services, stack: AsyncExitStack, gate: Gate) -> Feature:
    from bot.door.listener import Listener
    from bot.door.server import Server

    assert settings.door_port is not None
    server = Server(services, gate, _hosts(settings.door_url))
    # Translators: the interface through which the owner's other agents reach the secretary.
    listener = Listener(deferred("Door"), server.app, settings.door_host, settings.door_port, "DOOR_PORT")
    stack.push_async_callback(listener.close)
    return listener.feature


def _mcp(
    settings: Settings, services: Services, stack: AsyncExitStack, gate: Gate, fetcher: GuardedFetcher
) -> list[Feature]:
    if find_spec("mcp") is None:
        log.error("MCP_PORT is set, but the mcp extra is not installed, so nothing is served there.")
        return [_without_the_extra()]
    from bot.door.listener import Listener
    from bot.door.oauth.consent import Consent
    from bot.door.oauth.endpoints import Endpoints
    from bot.door.remote import Remote

    assert settings.mcp_port is not None
    resource = settings.mcp_public_url
    remote = Remote(services, gate, _hosts(settings.door_url, resource), resource)
    listener = Listener(deferred("MCP"), remote.app, settings.door_host, settings.mcp_port, "MCP_PORT")
    stack.push_async_callback(listener.close)
    found = [listener.feature]
    if resource:
        consent = Consent(services.db, resource, listener)
        remote.app.add_routes(Endpoints(services.db, gate, consent, fetcher, resource).routes)
        found.append(consent.feature)
    return found


def _without_the_extra() -> Feature:
    why = deferred("MCP: shut. Install the secretary again with its mcp extra, as in: uv tool install '.[mcp]'")

    async def faults(look: Look) -> list[OpenItem]:
        return [fault(tr(why), look.now)]

    async def refuse(request: Request) -> None:
        await request.reply(tr(why))

    return Feature(
        commands=[Command("connect_agent", deferred("Let claude.ai, ChatGPT or another MCP app connect"), refuse)],
        open_items=ItemSource("mcp_port", deferred("the door"), faults),
    )


async def _after_restore(tx: Tx) -> None:
    await tokens.end_cursors(tx)
    await grants.end_all(tx)


async def _bind_early_tokens(services: Services) -> None:
    """No calendar or mailbox is known before the first start, so a token made by then gets those that it finds."""
    if await tokens.any_unbound(services.db.read):
        await asyncio.gather(services.calendars.change_feed.refresh(), services.mail.freshness.mirror_gaps())
        async with services.db.write() as tx:
            await tokens.bind(tx, [each.id for each in await change_feed.calendars(tx)], await mailbox_addresses(tx))
