"""The network between a client and an IMAP server on loopback, and the ways in which it fails."""

import asyncio
import re
from contextlib import suppress


class Relay:
    def __init__(self, port):
        self._port = port
        # All that clients have said.
        self.heard = bytearray()
        self.connections = 0
        self.struck = asyncio.Event()
        self.is_silent = False
        # A provider's quirks: what is replaced in the server's lines, and the answer to every command that matches.
        self.rewrites = {}
        self.refusals = {}
        self._faults = {}
        self._open = {}
        self._forgotten = set()

    async def __aenter__(self):
        self._listener = await asyncio.start_server(self._serve, "127.0.0.1", 0)
        self.port = self._listener.sockets[0].getsockname()[1]
        return self

    async def __aexit__(self, *_):
        self._listener.close()
        self.cut()
        await self.emptied()

    def hang_at(self, command):
        self._faults[command] = "hang"

    def drop_at(self, command, *, after):
        """With `after` the server carries the command out, and its answer is lost."""
        self._faults[command] = "after" if after else "before"

    def answer(self, command, answer):
        self._faults[command] = answer

    def cut(self):
        for client in self._open.values():
            client.transport.abort()

    def forget(self):
        """As a router does: the open connections carry nothing more, and nobody is told."""
        self._forgotten.update(self._open.values())

    async def emptied(self):
        """Until clients have let go of every connection."""
        async with asyncio.timeout(20):
            await asyncio.gather(*self._open)

    async def _serve(self, from_client, client):
        self.connections += 1
        self._open[asyncio.current_task()] = client
        if self.is_silent:
            self.forget()
            self.struck.set()
        from_server, server = await asyncio.open_connection("127.0.0.1", self._port)
        lost = []
        down = asyncio.create_task(self._down(from_server, client, lost))
        with suppress(ConnectionError):
            await self._up(from_client, client, server, lost)
        down.cancel()
        server.transport.abort()
        client.transport.abort()
        await asyncio.wait([down])
        del self._open[asyncio.current_task()]

    async def _up(self, from_client, client, server, lost):
        while said := await from_client.read(2**16):
            self.heard += said
            command = next((command for command in self._faults if command in said), None)
            fault, tag = self._faults.pop(command, None), said.partition(b" ")[0]
            fault = fault or next((no for pattern, no in self.refusals.items() if re.search(pattern, said)), None)
            if fault:
                self.struck.set()
            if fault == "before":
                return
            if fault == "hang":
                self._forgotten.add(client)
            if fault == "after":
                lost.append(tag)
            if isinstance(fault, bytes):
                client.write(tag + b" " + fault + b"\r\n")
            elif client not in self._forgotten:
                server.write(said)

    async def _down(self, from_server, client, lost):
        with suppress(ConnectionError):
            while said := await from_server.read(2**16):
                if lost and lost[0] + b" OK" in said:
                    break
                while self.rewrites and not said.endswith(b"\n") and not from_server.at_eof():
                    said += await from_server.readline()
                for pattern, replacement in self.rewrites.items():
                    said = re.sub(pattern, replacement, said)
                if client not in self._forgotten:
                    client.write(said)
        client.close()
