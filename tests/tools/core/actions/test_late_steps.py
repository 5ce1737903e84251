from tests.letters import letter

LINK = "https://lists.example/u/token"


async def test_step_that_is_too_late_to_be_tried_shows_no_unchecked_link(web, gmail):
    await gmail.start()
    gmail.arrives(letter("News", sender="News <news@lists.example>", list_unsubscribe=f"<{LINK}>"))
    await gmail.card("mail_unsubscribe", id=await gmail.mail_id("News"))
    # As a crash just after the tap leaves it.
    gmail.sql("UPDATE proposals SET state = 'running', choice = 'unsubscribe', run_at = created_at")
    gmail.sql("UPDATE jobs SET kind = 'proposal.run', due_at = due_at - 22 * 3600 WHERE kind = 'proposal.expire'")
    gmail.sql("UPDATE mail SET folder = 'spam'")
    await gmail.jump(hours=3)
    [receipt] = gmail.saying("Over an hour has passed")
    assert LINK not in str(receipt.entities) and web.lookups == []
