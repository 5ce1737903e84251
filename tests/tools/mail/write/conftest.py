import pytest

from tests.letters import letter


async def _ready(world):
    world.gmail.quota = None
    world.arrives(letter("Lunch", "Does Thursday work?"), hours=2)
    await world.start()
    await world.send("/mail_access send")
    return world


@pytest.fixture
async def sending(either):
    """Each kind of mailbox in turn, allowed to send, with one mail from Ann."""
    return await _ready(either)


@pytest.fixture
async def one(gmail):
    """The same on Gmail alone, for what no provider has a part in."""
    return await _ready(gmail)
