"""A port of the door. If it cannot be opened, the rest of the program still runs."""

import logging

from aiohttp import web

from bot.settings import is_loopback
from tools.core.feature import Feature
from tools.core.open_items.item import ItemSource, Look, OpenItem, fault
from tools.core.text.i18n import deferred, tr

log = logging.getLogger(__name__)


class Listener:
    def __init__(self, name: str, app: web.Application, host: str, port: int, setting: str) -> None:
        """`name` is a deferred message, and `setting` is the name of the one that gave the port."""
        self._name = name
        self._host = host
        self._port = port
        self._setting = setting
        self._address: str | None = None
        self._error: OSError | None = None
        # aiohttp would log a malformed request's line or header, which may hold a token.
        silent = logging.Logger(__name__, logging.CRITICAL)
        self._runner = web.AppRunner(app, access_log=None, logger=silent, auto_decompress=False, shutdown_timeout=1)
        self.close = self._runner.cleanup
        faults = ItemSource(setting.lower(), deferred("the door"), self._faults)
        self.feature = Feature(start=self._open, status=self._status, open_items=faults)

    @property
    def is_open(self) -> bool:
        return self._address is not None

    async def _open(self) -> None:
        await self._runner.setup()
        site = web.TCPSite(self._runner, self._host, self._port)
        try:
            await site.start()
        except OSError as error:
            self._error = error
            log.error("%s: shut, so check DOOR_HOST and %s and restart: %s", self._name, self._setting, error.strerror)
            return
        self._address = site.name
        log.info("%s: open at %s", self._name, site.name)
        if not is_loopback(self._host):
            log.warning("DOOR_HOST is not loopback and the door has no TLS: let only a proxy or a tunnel reach it.")

    async def _status(self) -> list[str]:
        if not self.is_open:
            return []
        return [tr("{name}: open at {address}", name=tr(self._name), address=self._address)]

    async def _faults(self, look: Look) -> list[OpenItem]:
        if self._error is None:
            return []
        sentence = tr(
            "{name}: shut, so check DOOR_HOST and {setting} and restart: {reason}",
            name=tr(self._name),
            setting=self._setting,
            reason=self._error.strerror,
        )
        return [fault(sentence, look.now)]
