"""Another agent of the owner's, at the door."""

import socket
import uuid
from datetime import timedelta

import httpx

from bot.door import tokens
from bot.door.route import BASE
from tools.calendar.api import change_feed
from tools.core.caller import DOOR_SCOPES, Caller, Origin
from tools.mail.api import mailbox_addresses

JANUARY = {"from": "2027-01-01", "to": "2027-02-01"}


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class Visitor:
    def __init__(self, world, client, secret):
        self.world, self.client, self.secret = world, client, secret

    async def ask(self, method, path, headers=None, **request):
        headers = {"Authorization": f"Bearer {self.secret}"} | (headers or {})
        return await self.client.request(method, path, headers=headers, **request)

    async def get(self, path, **query):
        return await self.ask("GET", path, params=query)

    async def read(self, path, **query):
        response = await self.get(path, **query)
        assert response.status_code == 200, response.text
        return response.json()

    async def write(self, method, path, body=None, *, key=None, etag=None):
        headers = {"Idempotency-Key": key or uuid.uuid4().hex} | ({"If-Match": etag} if etag else {})
        response = await self.ask(method, path, headers, json=body)
        await self.world.settle()
        return response

    async def tool(self, name, /, **arguments):
        return (await self.write("POST", f"/tools/{name}", arguments)).json()

    async def status(self, operation):
        return (await self.read(f"/operations/{operation}"))["status"]


class Door:
    def __init__(self, world):
        self.world, self.port = world, free_port()
        self.client = httpx.AsyncClient(base_url=f"http://127.0.0.1:{self.port}{BASE}", verify=False)
        world.settings["DOOR_PORT"] = str(self.port)

    async def visitor(self, *scopes, name=None, calendars=None, prefix=None, details=False, days=90):
        """With every scope if none is given, and every calendar unless some are named."""
        async with self.world.app.db.write() as tx:
            known = await change_feed.calendars(tx)
            ids = frozenset(each.id for each in known if calendars is None or each.info.name in calendars)
            mailboxes = frozenset(await mailbox_addresses(tx))
            scopes = frozenset(scopes or DOOR_SCOPES)
            grant = tokens.Grant(scopes, ids, prefix, details, tx.now + timedelta(days), mailboxes)
            return Visitor(self.world, self.client, await tokens.create(tx, name or uuid.uuid4().hex, grant))

    async def revoke(self, name, *, noticed=True):
        """Another process cannot wake this one, so its revocation is not `noticed` until the next job."""
        async with self.world.app.db.write() as tx:
            await tokens.revoke(tx, name)
            if not noticed:
                await tx.run("DELETE FROM jobs WHERE kind = 'proposal.bar'")
        await self.world.settle()

    async def as_owner(self, name, /, **arguments):
        caller = Caller(Origin.COMMAND, "owner", self.world.clock.now())
        [item] = (await self.world.tool(name, caller=caller, **arguments))["items"]
        return item


def outcome(response):
    """All of an answer but its request's id."""
    return response.status_code, {k: v for k, v in response.json().items() if k not in ("requestId", "request_id")}
