"""A port of the door. If it cannot be opened, the rest of the program still runs."""

import logging

from aiohttp import web

from bot.settings import is_loopback

log = logging.getLogger(__name__)


class Listener:
    def __init__(self, name: str, app: web.Application, host: str, port: int, setting: str) -> None:
        """`setting` is the name of the one that gave the port."""
        self._name = name
        self._host = host
        self._port = port
        self._setting = setting
        self._state = "shut"
        self.is_open = False
        # aiohttp would log a malformed request's line or header, which may hold a token.
        silent = logging.Logger(__name__, logging.CRITICAL)
        self._runner = web.AppRunner(app, access_log=None, logger=silent, auto_decompress=False, shutdown_timeout=1)
        self.close = self._runner.cleanup

    async def open(self) -> None:
        await self._runner.setup()
        site = web.TCPSite(self._runner, self._host, self._port)
        try:
            await site.start()
        except OSError as error:
            self._state = f"shut, so check DOOR_HOST and {self._setting} and restart: {error.strerror}"
            log.error("%s: %s", self._name, self._state)
            return
        self.is_open = True
        self._state = f"open at {site.name}"
        log.info("%s: %s", self._name, self._state)
        if not is_loopback(self._host):
            log.warning("DOOR_HOST is not loopback and the door has no TLS: let only a proxy or a tunnel reach it.")

    async def status(self) -> list[str]:
        return [f"{self._name}: {self._state}"]
