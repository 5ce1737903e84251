import base64
from email.message import EmailMessage

import pytest
from selectolax.lexbor import LexborHTMLParser

from tools.core.text.documents import CUT
from tools.mail.content.html.original import MAX_IMAGE_BYTES, original

PNG = b"\x89PNG\r\n\x1a\n"


def page(html, **pictures):
    message = EmailMessage()
    message["From"] = "ann@example.com"
    message.set_content(html, subtype="html")
    for cid, content in pictures.items():
        message.add_related(content, "image", "png", cid=f"<{cid}>")
    return LexborHTMLParser(original(message.as_bytes()))


def test_heading_and_plain_mail_stay_text():
    raw = 'From: "<i>Å" <a@example.com>\nTo: b@example.org\nSubject: </title><b>\nDate: <u>\n\n<script>x()</script>'
    found = LexborHTMLParser(original(raw.encode()))
    lines = [line.text() for line in found.css("header div")]
    assert lines == ["From: <i>Å <a@example.com>", "To: b@example.org", "Subject: </title><b>", "Date: <u>"]
    assert found.css_first("main").text() == "<script>x()</script>"


def test_policy_allows_no_script_and_no_network():
    policy = page("Hi").css_first('head meta[http-equiv="Content-Security-Policy"]').attributes["content"]
    assert policy.startswith("default-src 'none'; img-src data:; style-src 'unsafe-inline';")


@pytest.mark.parametrize(
    "html",
    [
        "<script>evil()</script><svg onload=evil()><style>p{color:evil}</style></svg>",
        '<p onclick="evil()"><a href="java\nscript:evil()">a</a><a href="data:text/html,evil">b</a>',
        '<img src="https://example.com/evil" srcset="https://example.com/evil"><img src="//example.com/evil">',
        '<img src="data:image/svg+xml;base64,evil"><table background="https://example.com/evil"><td>a</table>',
        '<p style="background:URL(https://example.com/evil)">',
        r'<p style="background:u\72l(//example.com/evil)">',
        "<p style=\"background:image-set('https://example.com/evil' 1x)\">",
        '<meta http-equiv="refresh" content="0;evil"><link href="evil"><base href="evil"><iframe src="evil"></iframe>',
        '<form action="https://example.com/evil"><input name="evil"></form>',
    ],
)
def test_nothing_active_or_remote_survives(html):
    assert "evil" not in page(html).html


def test_the_mail_cannot_leave_its_box_or_cover_the_heading():
    found = page('</main><header>a</header><style>header{display:none}</style><p style="position:fixed;color:red">b')
    assert [node.tag for node in found.body.iter()] == ["header", "main"]
    assert len(found.css("header")) == len(found.css("style")) == 1
    assert found.css_first("main p").attributes == {"style": "color:red"}


def test_formatting_and_links_survive():
    found = page('<body bgcolor="black"><b style="color:rgb(1,2,3)"><a href="https://example.com/">Pay</a></b>')
    link = found.css_first('main div[bgcolor="black"] b[style*="rgb"] a')
    assert (link.text(), link.attributes["href"]) == ("Pay", "https://example.com/")


def test_only_its_own_raster_pictures_are_embedded():
    found = page('<img src="cid:a"><img src="cid:b"><img src="cid:c">', a=PNG, b=b"<svg/>")
    sources = [node.attributes.get("src") for node in found.css("img")]
    assert sources == [f"data:image/png;base64,{base64.b64encode(PNG).decode()}", None, None]


def test_one_picture_used_again_and_again_is_bounded():
    found = page('<img src="cid:a">' * 10_000, a=PNG.ljust(MAX_IMAGE_BYTES // 20))
    assert len(found.css("img[src]")) == 20


def test_a_cut_is_marked():
    assert page("Start" + "<div>" * 20_000).css_first("main > p").text() == CUT
