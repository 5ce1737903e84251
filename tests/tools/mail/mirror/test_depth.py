"""Keeping more than 30 days of mail."""

from tests.letters import letter
from tools.mail.adapters.gmail.mailbox import Gmail
from tools.mail.adapters.imap.mailbox import Imap


async def test_older_mail_is_loaded_quietly_checked_when_met_and_let_go_again(gmail):
    gmail.arrives(letter("Recent"), days=1)
    gmail.arrives(letter("Autumn"), days=100)
    gmail.arrives(letter("Ancient"), days=500)
    world = await gmail.start()
    stored = "SELECT verdict, may_notify FROM mail JOIN mail_texts USING (key) ORDER BY key"
    assert "from 30 to 3650" in (await world.send("/settings mail_days 7")).text
    await world.send("/settings mail_days 365 days")
    world.arrives(letter("New"))
    await world.jump(minutes=1)
    assert world.saying("3 messages from the last 365 days")
    await world.jump(days=2)
    assert world.sql(stored) == [("unchecked", 0), ("open", 0), ("open", 1)]
    assert await world.subjects(query="autumn") == ["Autumn"]
    await world.jump(days=10)
    assert len(world.sql(stored)) == 3

    await world.send("/settings mail_days 30")
    await world.jump(days=2)
    assert len(world.sql(stored)) == 2
    await world.send("/settings mail_days 365")
    await world.jump(minutes=1)
    assert len(world.sql(stored)) == 3


async def test_mail_that_comes_just_before_the_longer_listing_is_still_news(either, provider, monkeypatch):
    either.arrives(letter("Autumn"), days=100)
    world = await either.start()
    adapter = Imap if provider else Gmail
    changes = adapter.changes

    async def with_an_arrival(self, checkpoint, *window):
        if checkpoint is None:
            world.arrives(letter("New"))
        return await changes(self, checkpoint, *window)

    monkeypatch.setattr(adapter, "changes", with_an_arrival)
    await world.send("/settings mail_days 365")
    await world.jump(minutes=1)
    assert world.saying("2 messages from the last 365 days")
    assert world.sql("SELECT may_notify FROM mail ORDER BY key") == [(0,), (1,)]
