"""Original's pictures on the web."""

from io import BytesIO

import pytest
from PIL import Image

from tests.letters import letter
from tools.mail.content.html import remote_pictures
from tools.mail.read.pictures import LARGEST_PICTURE, MOST_PICTURES

SITE = "https://lists.example"
PHOTO = f"<img src='{SITE}/photo?a=1&amp;b=2'>"


def png():
    saved = BytesIO()
    Image.new("RGB", (20, 20)).save(saved, "PNG")
    return saved.getvalue()


async def original(world, html, **options):
    world.arrives(letter("Sale", html=html, **options), minutes=1)
    await world.start()
    await world.tap_under_more(await world.open_mail("Sale"), "Original")
    return world.saying("on the web")[-1]


async def test_pictures_load_only_on_the_tap_and_trackers_never(web, gmail):
    web.serve(f"{SITE}/photo", png(), "text/plain")
    web.serve(f"{SITE}/logo", png())
    web.serve(f"{SITE}/svg", "<svg onload='alert(1)'/>", "image/png")
    web.serve(f"{SITE}/huge", png() + bytes(LARGEST_PICTURE))
    web.redirect(f"{SITE}/moved", f"{SITE}/wf/open?u=1")
    others = "".join(f"<img src=' //lists.example/{name}'>" for name in ("logo", "svg", "huge", "moved"))
    offer = await original(gmail, f"{PHOTO * 2}{others}<img src='{SITE}/a' width=1><img src='{SITE}/open.gif'>")
    assert "5 pictures" in offer.text and "sender may see" in offer.text and web.lookups == []
    await gmail.tap(offer, "Load pictures")
    paths = {each.url.removeprefix(SITE) for each in web.requests}
    assert paths == {"/photo?a=1&b=2", "/logo", "/svg", "/huge", "/moved"} and len(web.requests) == 5
    assert not any({"Cookie", "Referer"} & each.headers.keys() for each in web.requests)
    [report] = gmail.saying("I loaded 2 of 5 pictures. 3 were out of reach")
    assert "2 tiny, hidden or tracking pictures are left out" in report.text
    page = gmail.last.file[1]
    assert page.count(b'src="data:image/png;base64,') == page.count(b"src=") == 3
    assert b"lists.example" not in page and b"default-src 'none'" in page


async def test_only_so_many_pictures_are_fetched(web, gmail):
    offer = await original(gmail, "".join(f"<img src='https://n{n}.example/a'>" for n in range(MOST_PICTURES + 5)))
    await gmail.tap(offer, "Load pictures")
    assert len(web.lookups) == MOST_PICTURES and f"first {MOST_PICTURES}" in gmail.last.text


@pytest.mark.parametrize("since", ["sealed", "unchecked", "spam"])
async def test_no_picture_is_loaded_for_mail_that_is_not_trusted_with_it(web, gmail, since):
    offer = await original(gmail, PHOTO)
    gmail.sql(f"UPDATE mail SET {'folder' if since == 'spam' else 'verdict'} = ?", since)
    await gmail.tap(offer, "Load pictures")
    assert gmail.saying("I load no pictures") and web.lookups == []


async def test_failed_sender_check_gets_the_reason_and_no_button(web, gmail):
    offer = await original(gmail, PHOTO, verified=False)
    assert "failed its sender check" in offer.text and not offer.buttons


async def test_sealed_original_vanishes_with_its_note(web, gmail):
    await original(gmail, PHOTO)
    await gmail.tap_under_more(await gmail.open_mail("Sale"), "Hide from assistant")
    before = len(gmail.chat)
    await gmail.tap_under_more(await gmail.open_mail("Sale"), "Original")
    offer = gmail.saying("on the web")[-1]
    assert "hidden from the assistant" in offer.text and not offer.buttons
    await gmail.jump(minutes=5)
    assert not any(message.file or "on the web" in message.text for message in gmail.chat[before:])


@pytest.mark.parametrize(
    "html",
    [
        "<img src='https://a.example/x' height='1px'>",
        "<img src='https://a.example/x' width=600 style='max-height:0 !important'>",
        "<style>.p{width:1px}</style><img class=p src='https://a.example/x'>",
        "<div style='display:none'><b><img src='https://a.example/x'></b></div>",
        "<img src='https://a.example/x' style='visibility:hidden'>",
        "<img src='https://a.example/x' style='opacity:0'><img src='https://a.example/x'>",
        "<img src='https://shop.us1.list-manage.example/track/open.php?u=1'>",
        "<img src='https://email.mg.a.example/o/eJwV'>",
        "<img src='https://r.a.example/mk/op/sh/1'>",
        "<img src='https://r.a.example/on.jsp?ca=1'>",
        "<img src='HTTPS://www.Google-Analytics.com:443/collect?v=1'>",
    ],
)
def test_tiny_hidden_and_tracking_pictures_are_told_from_real_ones(html):
    real = "<table background='https://a.example/b'><td style='font-size:0'>"
    real += "<img src='https://a.example/open-day.jpg' width=2%>"
    found = remote_pictures.find(letter("Sale", html=html + real))
    assert (found.addresses, found.trackers, found.backgrounds) == (("https://a.example/open-day.jpg",), 1, 1)


def test_picture_that_the_layout_for_phones_repeats_is_no_tracker():
    picture = "<img src='https://open.a.example/hero.jpg' width=600>"
    found = remote_pictures.find(letter("Sale", html=f"{picture}<div style='display:none'>{picture}</div>"))
    assert (found.addresses, found.trackers) == (("https://open.a.example/hero.jpg",), 0)
