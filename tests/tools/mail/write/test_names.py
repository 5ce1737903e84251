from tests.letters import letter, own
from tools.core.caller import Caller, Origin


async def test_name_stands_for_the_one_known_address_that_has_it(one):
    known = "Priya Nair <priya@example.org>, Sam Berg <berg@example.net>, Sam Okafor <okafor@example.org>"
    one.arrives(own("Hello", to=known), "sent")
    one.arrives(letter("Hi", sender="Priya <priya@stranger.example>"))
    await one.mails()
    mail = {"subject": "News", "body": "It is signed."}
    card = await one.card("mail_compose", to=["priya"], cc=["Sam Berg"], **mail)
    assert "priya@example.org" in card.text and "berg@example.net" in card.text

    token = Caller(Origin.DOOR, "door:x", one.clock.now())
    refused = [
        await one.tool("mail_compose", to=["Sam"], **mail),
        await one.tool("mail_compose", to=["Pri"], **mail),
        await one.tool("mail_compose", token, to=["Priya"], **mail),
        await one.tool("mail_compose", to=["Priya"], reply_to=await one.mail_id("lunch"), body="Yes."),
    ]
    assert [each["code"] for each in refused] == ["invalid"] * 4


async def test_name_is_unclear_if_it_is_also_in_the_address_of_another(one):
    one.arrives(own("Hello", to="Sam Berg <berg@example.net>, S Okafor <sam@example.org>"), "sent")
    await one.mails()
    assert (await one.tool("mail_compose", to=["Sam"], subject="News", body="Signed.")).get("code") == "invalid"
