"""Runs schemathesis against the whole application among its fakes, with a token that holds every scope."""

import asyncio
import sys
import tempfile
from collections import Counter
from pathlib import Path

from bot.door import gate
from tests.door.visitor import Door
from tests.letters import letter
from tests.world import World
from tools.core import caps

# Much that fits a schema is rightly refused, such as a date that is none, so acceptance is not checked.
CHECKS = (
    "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance,"
    "ignored_auth,unsupported_method"
)


async def main(schemathesis, *arguments):
    # The clock stands still here, and a 429 would keep requests from the code under test.
    gate.MOST_A_MINUTE = caps.MOST_OPEN = caps.MOST_UNAPPROVED_AN_HOUR = sys.maxsize
    with tempfile.TemporaryDirectory() as folder:
        async with World(Path(folder)) as world:
            world.link_google()
            world.link_gmail()
            world.gmail.quota = None
            world.arrives(letter("Lunch", "Thursday?"), hours=1)
            world.google.add("Yoga", "2027-01-12T10:00", "2027-01-12T11:00", recurrence=["RRULE:FREQ=WEEKLY"])
            door = Door(world)
            await world.start()
            await door.as_owner("note_write", path="/work/a.md", text="plan")
            await door.as_owner("reminder_create", text="milk")
            async with door.client:
                visitor = await door.visitor(details=True)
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
