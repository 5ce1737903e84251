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


def test_what_follows_a_paragraph_is_not_joined_to_it():
    assert leaving_page.read(b"<p>Done.</p><a href=/>Shop</a>", None, URL).says == "Done. Shop"


def form(inside):
    return f"<form method=post action=/go>{inside}</form>"


@pytest.mark.parametrize(
    "html",
    [
        form(BUTTON) + "<a href=/p>Opt out of the sale of personal information</a>",
        form(BUTTON) + "<div id=cookie-bar><button type=button>Opt out</button></div>",
        form(BUTTON) + "<form id=search></form><input form=search name=q>",
        "<p>Once you are unsubscribed, you get no more mail.</p>" + form(BUTTON),
        "<a href=/logout>Abmelden</a>" + form("<button>Newsletter abbestellen</button>"),
        "<p>Unsubscribe from our letter?</p>" + form("<button>Yes</button> <a href=/>No</a>"),
        "<h1>Unsubscribe</h1>" + form("<button>Confirm</button> <button type=button>Cancel</button>"),
        form(f"<div style='position:absolute;left:-5000px'><input name=b_1></div>{BUTTON}"),
        form(f"<input name=reason>{BUTTON}"),
        *(
            form(f"me@example.org <button>{label}</button>")
            for label in (
                "Confirm unsubscription",
                "Abmelden",
                "Ja, melde mich ab",
                "Annulla l’iscrizione",
                "Ja, schrijf mij uit",
                "Avsluta prenumerationen",
                "Abonelikten çık",
                "Відписатися",
                "配信を停止する",
                "取消訂閱",
                "수신거부",
            )
        ),
    ],
)
def test_ordinary_page_has_its_button_pressed(html):
    assert step(html).action == "https://lists.example/go"


@pytest.mark.parametrize(
    ("html", "obstacle"),
    [
        ("<form action=/logout><button>Abmelden</button></form>me@example.org", Obstacle.NO_BUTTON),
        ("<form action=/consent>We use cookies <button>Opt out</button></form>", Obstacle.NO_BUTTON),
        (form("Mein Konto <button>Abmelden</button>"), Obstacle.MAY_END_MORE),
        (form("me@example.org: Premium, 9,99 €/mes <button>Cancelar suscripción</button>"), Obstacle.MAY_END_MORE),
        (form("Unsubscribe, or subscribe to more? <button>Yes</button>"), Obstacle.NO_BUTTON),
        (form("<button>配信を停止しない</button>"), Obstacle.NO_BUTTON),
        (form(f"<fieldset disabled>{BUTTON}</fieldset>"), Obstacle.NOT_A_PLAIN_FORM),
        (f"<form id=f>{BUTTON}</form><input form=f name=e>", Obstacle.NOT_A_PLAIN_FORM),
    ],
)
def test_button_that_may_do_something_else_is_left_alone(html, obstacle):
    assert step(html) == obstacle


@pytest.mark.parametrize(
    ("words", "is_done"),
    [
        ("You’ve been unsubscribed and will not hear from us. Was it a mistake?", True),
        ("me@example.org was removed from the list", True),
        ("Votre désinscription a bien été prise en compte.", True),
        ("Ihre Abmeldung war erfolgreich.", True),
        ("Je bent succesvol uitgeschreven.", True),
        ("Вы успешно отписались от рассылки", True),
        ("配信停止が完了しました。", True),
        ("You have not been successfully unsubscribed.", False),
        ("We couldn’t confirm that you are unsubscribed.", False),
        ("Click below to make sure you are unsubscribed.", False),
        ("No se ha dado de baja. El enlace ha caducado.", False),
        ("Sie wurden leider nicht abgemeldet.", False),
    ],
)
def test_denial_or_condition_is_not_taken_for_done(words, is_done):
    assert (step(f"<meta charset=utf-8><p>{words}") == Obstacle.SAYS_DONE) == is_done


@pytest.mark.parametrize(
    ("html", "is_found"),
    [
        ("<a>Don't want these emails? Unsubscribe</a>", True),
        ("If you no longer wish to receive these emails,<br><a>click here</a>.", True),
        ("Pour ne plus recevoir nos emails, <a>suivez ce lien</a>", True),
        ("Melden Sie sich <a>hier</a> ab.", True),
        ("配信停止は<a>こちら</a>", True),
        ("<a><img alt=Unsubscribe></a>", True),
        ("Unsubscribe: <a>https://lists.example/u</a>", True),
        ("<a>Click here</a><span> to unsubscribe</span>", True),
        ("You can unsubscribe at any time<br>Confirm <a>here</a>", False),
        ("Join <a>here</a> and unsubscribe at any time", False),
        ("<a>Vom Kurs abmelden</a>", False),
        ("<a>Opt out of arbitration</a>", False),
    ],
)
def test_footers_as_lists_write_them(html, is_found):
    found = footer_links.find(letter("News", html=html.replace("<a>", f"<a href='{URL}'>")))
    assert found == ([URL] if is_found else [])
