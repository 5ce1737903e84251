"""Finding the way out of a list, in a mail's footer and on the list's page."""

import pytest

from tests.letters import letter
from tools.mail.content.html import footer_links, leaving_page
from tools.mail.content.html.leaving_page import Obstacle
from tools.mail.write.unsubscribe import sites

URL = "https://lists.example/u/1?t=a"
BUTTON = "<button>Unsubscribe</button>"


def step(html):
    return leaving_page.read(html.encode(), None, URL).next_step


def test_form_is_sent_as_a_browser_would_send_it_untouched():
    form = step(
        "<p>You can resubscribe at any time.</p><form action=/search><input name=q><button>Search</button></form>"
        "<form method=POST action='../go?x=1'><input type=hidden name=l value=1><input type=hidden name=l value=2>"
        "<input type=email name=e value=me@example.org required><input name=off disabled><textarea name=why></textarea>"
        "<input type=radio name=reason value=often><select name=s><option value=''>Reason<option>Spam</select>"
        "<input type=submit name=do value=Unsubscribe><input type=submit name=do value='Don’t unsubscribe'></form>"
    )
    assert (form.label, form.action, form.is_post) == ("Unsubscribe", "https://lists.example/go?x=1", True)
    assert form.fields == (
        ("l", "1"),
        ("l", "2"),
        ("e", "me@example.org"),
        ("why", ""),
        ("s", ""),
        ("do", "Unsubscribe"),
    )


@pytest.mark.parametrize(
    "label", ["Yes, unsubscribe me", "Newsletter abbestellen", "Se désabonner", "配信停止", "Confirm"]
)
def test_button_is_known_by_its_label(label):
    assert step(f"<h1>Unsubscribe?</h1><form><button><b>{label}</b></button></form>").label == label


@pytest.mark.parametrize(
    ("inside", "obstacle"),
    [
        (f"{BUTTON}<button>Unsubscribe from all</button>", Obstacle.SEVERAL_BUTTONS),
        (f"{BUTTON}<a href=/all>Opt out of everything</a>", Obstacle.SEVERAL_BUTTONS),
        ("<button>Resubscribe</button><button>Do not unsubscribe</button>", Obstacle.NO_BUTTON),
        ("<button>Unsubscribe and delete my account</button>", Obstacle.NO_BUTTON),
        ("Subscribe again? You can unsubscribe later. <button>Confirm</button>", Obstacle.NO_BUTTON),
        (f"<div hidden>{BUTTON}</div><script>document.write('{BUTTON}')</script>", Obstacle.NO_BUTTON),
        ("<button type=button>Unsubscribe</button>", Obstacle.NOT_A_PLAIN_FORM),
        ("<button onclick='go()'>Unsubscribe</button>", Obstacle.NOT_A_PLAIN_FORM),
        ("<a href=/go>Unsubscribe</a>", Obstacle.NOT_A_PLAIN_FORM),
        (f"<div class=g-recaptcha></div>{BUTTON}", Obstacle.NOT_A_PLAIN_FORM),
        (f"<input type=PASSWORD value=x hidden>{BUTTON}", Obstacle.PASSWORD_OR_FILE),
        (f"<input type=file>{BUTTON}", Obstacle.PASSWORD_OR_FILE),
        (f"<input type=email name=e>{BUTTON}", Obstacle.TYPING),
        (f"<textarea required></textarea>{BUTTON}", Obstacle.TYPING),
        (f"<input type=radio name=r required>{BUTTON}", Obstacle.CHOICE),
        (f"<input type=checkbox name=partners checked>{BUTTON}", Obstacle.CHOICE),
        (f"<select name=s><option>Weekly<option>Never</select>{BUTTON}", Obstacle.CHOICE),
        ("You have been unsubscribed. <button>Undo</button>", Obstacle.SAYS_DONE),
        ("You’re unsubscribed. <button>Unsubscribe from all</button>", Obstacle.SAYS_DONE_BUT_ASKS),
        ("Sie wurden nicht abgemeldet. This page has been removed.", Obstacle.NO_BUTTON),
    ],
)
def test_nothing_is_pressed_in_any_doubt(inside, obstacle):
    assert step(f"<form method=post>{inside}</form>") == obstacle


def test_long_page_is_quoted_from_its_point_in_its_own_charset():
    html = f"<meta charset=iso-8859-1>{'<li>Menü' * 99}<p hidden>Psst<p>Sie wurden <b>abgemeldet</b>. Tschüß"
    assert leaving_page.read(html.encode("latin-1"), None, URL).says == "Sie wurden abgemeldet. Tschüß"


@pytest.mark.parametrize(
    ("text", "html"),
    [
        ("Hi", f"<a href='https://x.example/'>Shop</a> | <a href='{URL}'><span>Unsubscribe</span></a>"),
        ("Hi", f"To unsubscribe, <a href='{URL}'>click here</a>. Terms are <a href='https://x.example/'>here</a>."),
        ("Hi", f"<a href='{URL}'>Unsubscribe</a> or shop <a href='https://x.example/'>here</a>"),
        ("Hi", f"<a href='{URL}'>Click here</a> to opt out.<blockquote><a href='https://x.example/'>Unsubscribe</a>"),
        (f"Shop: https://x.example/\nZum Abmelden:\n{URL}.\n> Unsubscribe: https://y.example/", None),
    ],
)
def test_footer_link_is_known_by_its_words(text, html):
    assert footer_links.find(letter("News", text, html=html)) == [URL]


@pytest.mark.parametrize(
    ("host", "sender", "is_own"),
    [
        ("click.shop.example", "news@mail.shop.example", True),
        ("www.dm.de", "news@dm.de", True),
        ("shop.example.evil.example", "news@shop.example", False),
        ("myshop.example", "news@shop.example", False),
        ("other.me.uk", "news@shop.me.uk", False),
        ("gmail.com", "someone@gmail.com", False),
    ],
)
def test_senders_own_domain(host, sender, is_own):
    assert sites.is_senders(host, sender) == is_own
