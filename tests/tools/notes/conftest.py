import pytest

from tests.fakes.clock import FakeClock
from tests.world import START
from tools.core.caller import Caller, Origin
from tools.core.storage.db import open_database


@pytest.fixture
def save(world):
    """Write a note at once, as the owner's command does, and return its item."""

    async def write(path=None, text=None, **arguments):
        caller = Caller(Origin.COMMAND, "owner", world.clock.now())
        [item] = (await world.tool("note_write", caller=caller, path=path, text=text, **arguments))["items"]
        return item

    return write


@pytest.fixture
async def db(tmp_path):
    async with open_database(tmp_path / "notes.db", FakeClock(START)) as opened:
        yield opened
