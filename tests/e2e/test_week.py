"""The whole secretary through a simulated week."""

from tests.letters import CODE
from tests.week import Week


async def test_owner_gets_every_message_of_a_week_once_and_on_time(unstarted):
    week = Week(unstarted)
    got, expected = await week.live_through()
    assert got == expected
    assert week.mails >= 690 and len(unstarted.google.writes) == 1 and CODE not in unstarted.model.everything
