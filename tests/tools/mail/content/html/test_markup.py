import pytest
from hypothesis import given
from hypothesis import strategies as st

from tools.mail.content.flat import shorten_links
from tools.mail.content.html import dom
from tools.mail.content.html.markup import flatten

LONG = "https://example.com/" + "a" * 80


@pytest.mark.parametrize(
    "html",
    [
        *(
            f'<div style="{style}"><b>secret</b></div>'
            for style in (
                "DISPLAY : None !IMPORTANT; display: block",
                r"d\69splay:/**/none",
                "visibility:hidden",
                "font-size:0",
                "font-size:1px",
                "font:0/0 a",
                "opacity:0.0",
                "max-height:0;overflow:hidden",
                "position:absolute;left:-9999px",
                "text-indent:-100em",
                "clip:rect(0,0,0,0)",
                "transform:scale(0)",
                "color:#FFF",
                "color:rgba(0,0,0,0)",
                "color:rgb(18, 52, 86);background:#123456",
            )
        ),
        "<p hidden>secret</p>",
        "<title>secret</title>",
        '<img alt="secret" src="x">',
        '<table bgcolor="black"><td><font color="#010101">secret</font></table>',
        '<div style="font-size:0"><p style="font-size:2em">secret</p></div>',
        '<div style="display:none"><p style="display:block">secret</p></div>',
        '<style>@import "x"; @media print{p{color:red}} i,.A{display:none}</style><p class="b A">secret</p>',
        '<style>#a{display:none} .b{display:block}</style><p id="a" class="b">secret</p>',
        '<style>p.a{display:none!important}</style><p class="a" style="display:block">secret</p>',
    ],
)
def test_hidden_text_is_kept_apart(html):
    assert flatten(f"<p>Hello</p>{html}<p>Bye</p>") == ("Hello\n\nBye", "secret")


@pytest.mark.parametrize(
    "html",
    [
        '<div style="font-size:0"> <div style="font-size:14px">Hello</div> </div>',
        '<style>.a{font-size:14px}</style><div style="font-size:0"><p class="a">Hello</p></div>',
        '<div style="visibility:hidden"><p style="visibility:visible">Hello</p></div>',
        '<div style="font-size:0"><font size="2">Hello</font></div>',
        '<style>div p{font-size:14px}</style><div style="font-size:0"><p>Hello</p></div>',
        '<div style="height:0">Hello</div>',
        '<div style="margin:-8px">Hello</div>',
        '<table><td bgcolor="#0066cc"><span style="color:white">Hello</span></table>',
        '<div style="background:url(x.png) #fff;color:#fff">Hello</div>',
        '<div style="background:navy;color:#fff">Hello</div>',
        '<style>.dark p{background:#000}</style><div class="dark"><p style="color:#fff">Hello</p></div>',
        '<style>@media (max-width:600px){.a{display:none}}</style><p class="a">Hello</p>',
        '<style>.a{display:none}</style><p class="a" style="display:block">Hello</p>',
        "Hel&shy;lo&nbsp;&zwnj;&nbsp;&zwnj;&#847; &#8199;&#65279;&#847;<script>x()</script><!-- y -->",
    ],
)
def test_what_a_reader_sees_stays(html):
    assert flatten(html) == ("Hello", "")


@pytest.mark.parametrize(
    ("html", "text"),
    [
        ("<div>a<br></div><div>b</div><div><br></div><div>c\n <i>d</i>e</div>", "a\nb\n\nc de"),
        ("<table><tr><th>Day<th>In<th>Out<tr><td>Mon<td><td><p>5</p></table>", "Day | In | Out\nMon | | 5"),
        ("<ol start=3><li><p>a<li>b<ul><li>c</ul></ol>", "3. a\n\n4. b\n- c"),
        ("<pre>a   b\n  c</pre>", "a   b\n  c"),
        ("a<blockquote>b<blockquote>c</blockquote></blockquote>d", "a\n> b\n>> c\nd"),
        ("a&#5;b &lt;i&gt;", "ab <i>"),
        ("می\u200cروم 👩\u200d💻", "می\u200cروم 👩\u200d💻"),
        (f'<a href="{LONG}"><div>Pay <b>now</b></div></a>or not', f"Pay now ({LONG})\nor not"),
        ('<a href="https://example.com/">https://example.com</a>', "https://example.com"),
        ('<a href="https://example.org">https://example.com</a>', "https://example.com (https://example.org)"),
        ('<a href="mailto:a@example.com">a@example.com</a>', "a@example.com"),
        ('<a href="https://example.com"><img alt="Pay"></a>', "Pay (https://example.com)"),
        ('<a href=" https://example.com/a\nb c"><img></a>', "https://example.com/ab%20c"),
        ('<a href="javascript:x()">a</a> <a href="/b">b</a>', "a b"),
    ],
)
def test_layout_and_links_read_as_lines(html, text):
    assert flatten(html)[0] == text


def test_a_hidden_link_keeps_its_target():
    assert flatten('<p hidden><a href="https://example.com/t">Sign in</a>') == ("", "Sign in https://example.com/t")


def test_unclosed_formatting_does_not_multiply():
    page = dom.parse("<p>" + "".join(f"<b id={number}>" for number in range(100)) + "<p>x" * 100)
    assert len(page.css("[id]")) == 100


@given(
    st.lists(
        st.sampled_from(
            [
                "<p>",
                "</p>",
                "<td>",
                "<table>",
                "<a>",
                "</a>",
                "<li>",
                "</ol>",
                "<ol>",
                "<pre>",
                "<svg>",
                "<i\thidden>",
                "</i>",
            ]
        )
    )
)
def test_every_word_is_either_seen_or_hidden(tags):
    seen, hidden = flatten("".join(f"{tag} w{number}w " for number, tag in enumerate(tags)))
    assert all((seen + hidden).count(f"w{number}w") == 1 for number in range(len(tags)))


@pytest.mark.parametrize(
    ("text", "short"),
    [
        (f"Pay ({LONG}).", "Pay ([link to example.com])."),
        (f"<{LONG}_(b)>", "<[link to example.com]>"),
        (LONG[:80], LONG[:80]),
        (LONG[:81], "[link to example.com]"),
        (f"https://example.com@example.org/{'a' * 80}", "[link to an unclear address]"),
        (f"https://example.com:{'a' * 400}@example.org/", "[link to an unclear address]"),
        (f"https://example.org\\.example.com/{'a' * 80}", "[link to example.org]"),
    ],
)
def test_long_links_shrink_to_their_real_host(text, short):
    assert shorten_links(text) == short
