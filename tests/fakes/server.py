"""A loopback HTTP server with a queue of faults, shared by the fakes."""

import asyncio
from dataclasses import dataclass, field

from aiohttp import web


@dataclass
class Fault:
    """Hits requests whose "METHOD path" holds `match`. With `after`, the request takes effect first."""

    match: str
    status: int | None = None
    body: dict = field(default_factory=dict)
    headers: dict = field(default_factory=dict)
    times: float = 1
    after: bool = False
    hold: asyncio.Event | None = None
    reached: asyncio.Event = field(default_factory=asyncio.Event)


class Server:
    def __init__(self):
        self.faults = []
        # Requests that the real service would refuse or that break a promise. Every test ends with none.
        self.violations = []
        self.log = []

    async def __aenter__(self):
        app = web.Application(client_max_size=32 * 2**20)
        app.router.add_route("*", "/{path:.*}", self._serve)
        self._runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.01, handler_cancellation=True)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0).start()
        self.url = f"http://127.0.0.1:{self._runner.addresses[0][1]}"
        return self

    async def __aexit__(self, *_):
        await self._runner.cleanup()

    def fail(self, match, status=None, body=None, **options):
        """With no status and no `hold`, the connection is dropped."""
        self.faults.append(Fault(match, status, body or {}, **options))
        return self.faults[-1]

    def cut(self):
        """Drop every open connection."""
        for connection in self._runner.server.connections:
            if connection.transport:
                connection.transport.abort()

    def count(self, match):
        return sum(match in line for line in self.log)

    async def _serve(self, request):
        line = f"{request.method} {request.path}"
        await (request.post() if request.content_type == "multipart/form-data" else request.read())
        self.log.append(line)
        fault = next((each for each in self.faults if each.match in line and each.times > 0), None)
        if fault is None:
            return await self._checked(request)
        fault.times -= 1
        try:
            response = await self._checked(request) if fault.after else None
        except asyncio.CancelledError:
            fault.times += 1  # The client left before the fault could strike.
            raise
        fault.reached.set()
        if fault.hold:
            await fault.hold.wait()
            return response or await self._checked(request)
        if fault.status is None:
            request.transport.abort()
            return web.Response()
        return web.json_response(fault.body, status=fault.status, headers=fault.headers)

    async def _checked(self, request):
        try:
            return await self.handle(request)
        except AssertionError as error:
            self.violations.append(f"{request.method} {request.path}: {error}")
            return self.refuse(str(error))
