import pytest
from hypothesis import given
from hypothesis import strategies as st

from tools.mail.content.history import split
from tools.mail.content.mime import parse
from tools.mail.letter import Person

WROTE = "On Mon, 4 May 2026 at 10:00, Ann <ann@example.com> wrote:"
BLOCK = "From: Ann\nSent: Monday, 4 May 2026\nTo: Bo\nSubject: Lunch\n\nLunch?"


@pytest.mark.parametrize(
    "history",
    [
        f"{WROTE}\n\n> Lunch?\n>\n>> Hi",
        "On Mon, 4 May 2026 at 10:00, Ann <\nann@example.com> wrote:\n> Lunch?",
        "Am 04.05.2026 um 10:00 schrieb Ann:\n> Lunch?",
        "Le 4 mai 2026, Ann a écrit :\n> Lunch?",
        "Ann 于2026年5月4日写道：\n> Lunch?",
        "2026年5月4日(月) 10:00 Ann <ann@example.com>:\n> Lunch?",
        f"> {WROTE}\n>\n> Lunch?",
        f"{WROTE}\n\nLunch?",
        "> Lunch?",
        BLOCK,
        f"-----Original Message-----\n{BLOCK}",
        "________\nVon: Ann\nGesendet: Montag\nAn: Bo\n\nLunch?",
        f"{WROTE}\n> See this\n> ---------- Forwarded message ---------\n> Hi",
    ],
)
def test_quoted_mail_is_folded(history):
    assert split(f"Yes, at 12:30\n{history}", "RE: Lunch") == ("Yes, at 12:30", history)


@pytest.mark.parametrize("block", [BLOCK, BLOCK.replace("Sent", "Date")])
def test_an_outlook_block_is_folded_without_re_in_the_subject(block):
    assert split(f"Yes\n\n{block}", "Lunch") == ("Yes", block)


def test_an_answer_below_and_a_signature_below_stay():
    assert split(f"{WROTE}\n> Lunch?\nYes", "Re: Lunch") == ("Yes", f"{WROTE}\n> Lunch?")
    assert split(f"Yes\n{WROTE}\n> Lunch?\n--\nBo", "Re: Lunch") == ("Yes\n--\nBo", f"{WROTE}\n> Lunch?")


@pytest.mark.parametrize(
    ("subject", "text"),
    [
        ("Re: Lunch", f"{WROTE}\n> Lunch?\nYes\n> Where?\nHere"),
        ("Re: Lunch", f"Hi\n{WROTE}\n> Lunch?\nYes"),
        ("Re: Lunch", f"Below.\n{BLOCK.replace('Sent', 'Sent on').replace('Subject', 'Seat')}"),
        ("Re: Lunch", f"{WROTE}\n> Lunch?"),
        ("Re: Trip", "Your ticket\nFrom: Lisbon\nTo: Porto\nDate: 4 May"),
        ("[EXT] FW: Lunch", f"See this\n{WROTE}\n> Lunch?"),
        ("WG: Lunch", f"See this\n{BLOCK}"),
        ("Look at this", f"See this\n{BLOCK.replace('Subject:', '*Subject:* Fwd:')}"),
        ("Look at this", f"See this\nBegin forwarded message:\n{BLOCK}"),
        ("Lunch", f"________\n{BLOCK}"),
        ("Contact form", "New message\nFrom: Ann\nTo: Shop\nSubject: Order\n\nWhere is it?"),
        ("Re: Lunch", f"See this\n---------- Forwarded message ---------\n{BLOCK}\n{WROTE}\n> Hi"),
        ("Re: Lunch", "See this\n> Begin forwarded message:\n>\n> Lunch?"),
        ("A poem", "I like this:\n> So much depends"),
    ],
)
def test_forwards_and_interleaved_answers_are_not_folded(subject, text):
    assert split(text, subject) == (text, "")


@pytest.mark.parametrize(
    "quote",
    [
        '<div class="gmail_quote"><div>On Mon, Ann wrote:<br></div><blockquote>Lunch?</blockquote></div>',
        '<blockquote type="cite"><div>On 4 May 2026, at 10:00, Ann wrote:</div><br>Lunch?</blockquote>',
        "<hr><div><b>From:</b> Ann<br><b>Sent:</b> Monday<br><b>To:</b> Bo</div><p>Lunch?",
        '<div class="yahoo_quoted"><div>On Monday, May 4, 2026, 10:00 AM, Ann wrote:</div><div>Lunch?</div></div>',
        '<div>04.05.2026, 10:00, "Ann" &lt;ann@example.com&gt;:</div><blockquote>Lunch?</blockquote>',
    ],
)
def test_html_replies_are_folded_too(quote):
    letter = parse(f"Subject: Re: Lunch\nContent-Type: text/html\n\n<div>Yes</div>{quote}".encode(), None)
    assert letter.text == "Yes" and letter.history.endswith("Lunch?")


@given(st.lists(st.sampled_from(["", "Yes", "> Hi", ">", "--", "---", WROTE, BLOCK, "Begin forwarded message:"])))
def test_no_line_is_lost_or_doubled(lines):
    text = "\n".join(lines)
    assert sorted("\n".join(split(text, "Re: x")).split()) == sorted(text.split())


@pytest.mark.parametrize(
    ("new", "answer"),
    [
        ("My answers are below.", "At noon."),
        ("See my comments in red", "At noon."),
        ("Antworten siehe unten", "Um zwölf."),
        ("Hi Ann", "[BK] At noon."),
        ("Hi Ann", "BK> At noon."),
        ("Hi Ann", "Bo: At noon."),
    ],
)
def test_answers_within_outlooks_quotation_are_read_and_older_mail_is_folded(new, answer):
    text = f"{new}\n\n________\n\n{BLOCK}\n{answer}"
    assert split(f"{text}\n\n{BLOCK}", "RE: Lunch", Person("", "Kim, Bo")) == (text, BLOCK)


@pytest.mark.parametrize("new", ["Yes. See the link below", "Yes, it is below zero"])
def test_others_marks_and_a_mere_below_unfold_nothing(new):
    history = f"{BLOCK}\n[XY] At noon.\nNote: cash only"
    assert split(f"{new}\n\n{history}", "RE: Lunch", Person("", "Bo Kim")) == (new, history)


def test_forward_under_a_new_subject_is_read_and_a_reply_under_a_tag_is_not():
    text = f"For you.\n\n{BLOCK}"
    ruled = f"For you.\n\n________\n{BLOCK}"
    assert split(text, "Our Monday", Person("bo@example.com", "Bo")) == (text, "")
    assert split(ruled, "Our Monday") == (ruled, "")
    assert split(ruled.replace("Subject:", "Subject: AW: RE:"), "[EXT] lunch")[0] == "For you."
