"""Runs schemathesis against the whole application among its fakes, with a token that holds every scope."""

import asyncio
import json
import sys
import tempfile
from collections import Counter
from pathlib import Path

from bot.door import gate
from tests.bot.door.visitor import JANUARY, Door
from tests.letters import letter
from tests.world import World
from tools.core.actions import caps

# Much that fits a schema is rightly refused, such as a date that is none, so acceptance is not checked.
CHECKS = (
    "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance,"
    "ignored_auth,unsupported_method"
)


async def _real_values(door, visitor):
    """By parameter. Random text alone would hardly get past a look-up or a date."""
    note = await door.as_owner("note_write", path="/work/a.md", text="plan")
    task = await door.as_owner("reminder_create", text="milk")
    event, mail = (await door.world.events())[1], await door.world.mail_id("Lunch")
    listings = await visitor.read("/documents"), await visitor.read("/occurrences", **JANUARY)
    times = [
        "2027-01-19",
        "2027-01-19T10:00",
        "2027-03-28T02:30",
        "2027-10-31T02:30+01:00",
        "1900-01-01",
        "2199-12-31T23:59",
    ]
    values = {
        "path.id body.id body.ids[*] body.reply_to": [note["id"], task["id"], event["id"], mail],
        "header.If-Match body.version": [note["version"], event["version"]],
        "query.cursor": [each["changeAnchor"] for each in listings],
        "query.from query.to body.from body.to body.start body.end body.at body.until body.send_at": times,
        "query.timeZone body.zone body.end_zone": ["UTC", "Pacific/Kiritimati"],
        "query.prefix body.path": ["/work", "/work/a.md", "/b.md"],
        "body.to[*] body.cc[*] body.guests[*]": ["bob@example.org"],
    }
    return {name: each for names, each in values.items() for name in names.split()}


def _configuration(values):
    lists = (f"dictionaries.d{n}.values = {json.dumps(each)}" for n, each in enumerate(values.values()))
    uses = (f'parameters."{name}" = {{dictionary = "d{n}", probability = 0.8}}' for n, name in enumerate(values))
    return "\n".join((*lists, *uses))


async def main(schemathesis, *arguments):
    # The clock stands still here, and a 429 would keep requests from the code under test.
    gate.MOST_A_MINUTE = caps.MOST_OPEN_A_TOKEN = caps.MOST_UNAPPROVED_AN_HOUR = sys.maxsize
    with tempfile.TemporaryDirectory() as folder:
        async with World(Path(folder)) as world:
            world.link_google()
            world.link_gmail()
            world.gmail.quota = None
            world.arrives(letter("Lunch", "Thursday?"), hours=1)
            world.google.add("Yoga", "2027-01-12T10:00", "2027-01-12T11:00", recurrence=["RRULE:FREQ=WEEKLY"])
            door = Door(world)
            await world.start()
            async with door.client:
                visitor = await door.visitor(details=True)
                (Path(folder) / "schemathesis.toml").write_text(_configuration(await _real_values(door, visitor)))
            process = await asyncio.create_subprocess_exec(
                *(schemathesis, "run", f"{door.client.base_url}openapi.json", "--checks", CHECKS),
                *("--header", f"Authorization: Bearer {visitor.secret}", *arguments),
                cwd=folder,
                env={"PYTHONUTF8": "1"},
            )
            code = await process.wait()
            print("Cards, by state:", dict(Counter(state for (state,) in world.sql("SELECT state FROM proposals"))))
            return code


if __name__ == "__main__":
    sys.exit(asyncio.run(main(*sys.argv[1:])))
