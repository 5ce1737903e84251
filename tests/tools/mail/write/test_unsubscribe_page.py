"""Leaving a list that has no one-click."""

import pytest
from aiohttp.web import Response

from tests.fakes.web import PUBLIC
from tests.letters import letter

SITE = "https://lists.example"
LINK = f"{SITE}/u/secret-token"
NEWS = "News <news@lists.example>"
FORM = "<form method=post action='{action}'><input type=hidden name=t value='a b'><button>Unsubscribe</button></form>"


async def card_for(world, **options):
    world.arrives(letter("News", sender=NEWS, **(options or {"list_unsubscribe": f"<{LINK}>"})))
    return await world.card("mail_unsubscribe", id=await world.mail_id("News"))


def seen(web):
    return [(each.method, each.url, each.body) for each in web.requests]


async def test_page_is_opened_and_its_button_pressed_once_and_only_on_the_tap(web, one):
    web.serve(LINK, FORM.format(action="/go"))
    web.serve(f"{SITE}/go", "<h1>🧾 You have been unsubscribed.”</h1> /codes at https://prize.example/now")
    card = await card_for(one)
    assert "open its page at lists.example and press its one button" in card.text and web.lookups == []
    await one.tap(card, "Unsubscribe")
    assert seen(web) == [("GET", LINK, ""), ("POST", f"{SITE}/go", "t=a+b")]
    assert "pressed “Unsubscribe”.\nThe page says: “You have been unsubscribed.’ ∕codes at …”" in card.text
    assert "secret-token" not in str(one.sql("SELECT * FROM audit")) + one.model.everything


@pytest.mark.parametrize(
    ("page", "reason"),
    [
        (FORM.format(action="https://other.example/go"), "another site, other.example"),
        (FORM.format(action="http://lists.example/go"), "unencrypted"),
        (FORM.format(action="https://down.lists.example/go"), "could not reach"),
        (FORM.format(action="/go") * 2, "more than one way"),
    ],
    ids=["elsewhere", "plain http", "unreachable", "two forms"],
)
async def test_doubt_hands_over_the_link_and_the_reason(web, one, page, reason):
    web.hosts["other.example"] = [PUBLIC]
    web.serve(LINK, page)
    card = await one.tap(await card_for(one), "Unsubscribe")
    await one.jump(minutes=2)
    assert reason in card.text and "pressed nothing" in card.text and LINK in str(card.entities)
    assert seen(web) == [("GET", LINK, "")]


@pytest.mark.parametrize("method", ["GET", "POST"])
async def test_lost_answer_is_unknown_and_never_repeated(web, one, method):
    web.serve(LINK, FORM.format(action="/go"))
    web.fail(method)
    await one.tap(await card_for(one), "Unsubscribe")
    asked = seen(web)
    await one.restart()
    for _ in range(3):
        await one.jump(minutes=1)
    card = one.saying("Outcome unknown")[-1]
    assert LINK in str(card.entities)
    await one.tap(card, "Try again")
    assert one.saying("do not open the page a second time") and seen(web) == asked and asked[-1][0] == method


async def test_footer_link_on_the_senders_domain_is_followed_from_the_button_under_more(web, one):
    web.serve(LINK, "You are now unsubscribed.")
    one.arrives(letter("News", f"Unsubscribe: {LINK}", sender=NEWS, html=f"<a href='{LINK}'>Unsubscribe</a>"))
    await one.tap_under_more(await one.open_mail("News"), "Unsubscribe")
    card = await one.tap(one.last, "Unsubscribe")
    assert "pressed nothing.\nThe page says: “You are now unsubscribed.”" in card.text
    assert seen(web) == [("GET", LINK, "")]


async def test_footer_link_on_another_domain_is_only_handed_over(web, one):
    card = await card_for(one, html="<a href='https://other.example/u'>Unsubscribe</a>")
    await one.tap(card, "Show unsubscribe link")
    assert "not on the sender's own domain" in card.text and "https://other.example/u" in str(card.entities)
    assert web.lookups == []


async def test_released_card_still_only_shows_its_link(web, one, monkeypatch):
    def as_released(tool, change):
        planned = tool.planned(change)
        del planned.change["opens_page"], planned.change["doubt"]
        return [planned]

    monkeypatch.setattr("tools.mail.write.unsubscribe.tool.MailUnsubscribe.steps", as_released)
    card = await one.tap(await card_for(one), "Show unsubscribe link")
    assert card.text.endswith("open this page: lists.example") and web.lookups == []


@pytest.mark.parametrize(("way", "label"), [(LINK, "Unsubscribe"), ("mailto:leave@lists.example", "Send")])
async def test_sender_who_keeps_writing_brings_one_offer_of_a_rule(web, one, way, label):
    await one.tap(await card_for(one, list_unsubscribe=f"<{way}>"), label)
    for days, offers in ((1, 0), (3, 1), (1, 1)):
        await one.jump(days=days)
        one.arrives(letter("Again", sender=NEWS))
        await one.jump(minutes=5)
        await one.jump(hours=6)
        assert len(one.saying("still writes")) == offers
    [offer] = one.saying("still writes, 4 days after you asked to unsubscribe")
    assert list(offer.buttons) == ["Always archive", "No"]
    assert (await one.tap(offer, "Always archive")).text.startswith("🧾 Rule made")


async def test_form_gets_its_own_visits_cookie_and_origin_and_no_later_visit_does(web, one):
    async def page(_):
        cookie = {"Set-Cookie": "session=a/b==; Path=/; Secure"}
        return Response(text=FORM.format(action="/go"), content_type="text/html", headers=cookie)

    web.pages[LINK] = page
    await one.tap(await card_for(one), "Unsubscribe")
    await one.tap(await one.card("mail_unsubscribe", id=await one.mail_id("News")), "Unsubscribe")
    sent = [(each.headers.get("Cookie"), each.headers.get("Origin")) for each in web.requests]
    assert sent == [(None, None), ("session=a/b==", SITE)] * 2


async def test_mail_marked_as_spam_since_the_card_has_its_link_neither_opened_nor_shown(web, one):
    card = await card_for(one)
    one.sql("UPDATE mail SET folder = 'spam'")
    await one.tap(card, "Unsubscribe")
    assert "now in spam" in card.text and LINK not in str(card.entities) and web.lookups == []
