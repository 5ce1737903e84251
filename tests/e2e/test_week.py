"""The whole secretary through a simulated week."""

from tests.letters import CODE
from tests.week import Week


async def test_owner_gets_every_message_of_a_week_once_and_on_time(unstarted):
    week = Week(unstarted)
    got, expected = await week.live_through()
    assert got == expected
    assert week.mails >= 690 and len(unstarted.google.writes) == 1 and CODE not in unstarted.model.everything

    for brief, planted in week.mornings[1:]:
        assert all(words in brief for words in planted) and f"Waiting for you: {len(planted)}\n" in brief
    assert len(week.mornings) == 7 and len(set(week.planted)) == 7
    [alert] = unstarted.saying("🔔 Staff")
    assert (
        "Dana promised the forecast for today" in alert.text
        and "On the list Dana: holiday cover\n" in f"{alert.text}\n"
    )
    # No mail was checked twice, and nothing else asked a model.
    assert len(unstarted.model.small_requests) <= week.mails + 10
    assert await week.close_everything() == "✅ Nothing is waiting for you, and I could read everything."
