"""While Gmail locks the account out."""

from tests.letters import letter


async def test_lock_out_is_waited_out_and_told_and_then_mail_comes(gmail):
    await gmail.start()
    gmail.gmail.lock_out(40 * 60)
    gmail.arrives(letter("Lunch"))
    for _ in range(7):
        await gmail.jump(minutes=5, seconds=30)
    assert "Gmail has told me to wait" in str(await gmail.tool("mail_search"))
    assert gmail.gmail.calls_while_locked == 1 and gmail.saying("is not working")
    await gmail.jump(minutes=2)
    assert await gmail.subjects() == ["Lunch"] and gmail.saying("works again")
