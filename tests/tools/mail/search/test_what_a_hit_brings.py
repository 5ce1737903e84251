"""A search gives enough of a mail that reading it is seldom needed."""

import io
import json

import pytest
from openpyxl import Workbook

from tests.bot.capture.samples import pdf
from tests.letters import CODE, LOGIN, letter, own
from tests.tools.mail.read.test_blanks import VALUE, unsure
from tools.core.actions.dispatcher import Call
from tools.core.caller import Caller, Origin
from tools.mail.letter import Head, Letter
from tools.mail.read.snippets import snippet

FILLER = "The committee met and agreed on a different plan. " * 20
LONG = "After much thought, and once all of the others had gone home to their families, " * 2


@pytest.mark.parametrize(
    ("text", "query", "kept"),
    [
        (f"{FILLER}{LONG}we set the rent at 900. {FILLER}", "rent", f"…{LONG}we set the rent at 900."),
        (f"The boiler is old. {FILLER}Dr. Lee services the\nboiler on 3. May. {FILLER}", "boiler services", "3. May."),
        (f"{FILLER}\n\nBooking reference:\n\nRXJ34P\n\n{FILLER}", "booking", "reference: RXJ34P"),
        ("Große Straße " * 500 + "Schlüssel beim Nachbarn " + "und " * 200, "schlussel", "Schlüssel beim Nachbarn"),
        (f"{FILLER * 30}The gate is open.", "gate", "The gate is open."),
        ("今日は晴れです。" * 100 + "会議は東京で行います。", "東京", "会議は東京で行います。"),
    ],
    ids=["long sentence", "most words", "label", "no full stop", "far down", "no spaces"],
)
def test_snippet_keeps_the_matching_sentence(text, query, kept):
    shown = snippet(Letter(Head(), text, ""), query, "", 2)
    assert kept in shown["snippet"] and len(shown["snippet"]) < 330 and "whole" not in shown


def test_short_mail_comes_whole_while_the_page_has_room():
    short = Letter(Head(), f"{LONG}{LONG}we agreed.", "")
    assert snippet(short, "", "", 4) == {"snippet": f"<outside>{short.text}</outside>", "whole": True}
    assert "whole" not in snippet(short, "", "", 15)
    assert "whole" not in snippet(Letter(Head(), "Yes.", "> Shall we?"), "", "", 1)


async def test_only_hit_brings_its_text_and_small_file_and_names_its_sources(gmail):
    gmail.arrives(own("Earlier", "Cheers, me"), "sent", days=2)
    gmail.arrives(letter("Bill", f"{FILLER}The end.", files=[("bill.txt", "text/plain", b"Total: 184.60")]), hours=2)
    gmail.arrives(letter("Minutes", FILLER * 5), hours=1)
    world = await gmail.start()
    caller = Caller(Origin.CHAT, "agent", world.clock.now())
    [answer] = await world.app.dispatcher.run(caller, [Call("mail_search", {"query": "bill"}, "k")])
    [bill] = answer.body["items"]
    assert bill["whole"] and bill["text"].endswith("The end.</outside>")
    assert bill["attachment_text"] == "<outside>Total: 184.60</outside>"
    assert "Cheers" in json.dumps(answer.body) and list(answer.sources) == [bill["id"], await world.mail_id("earlier")]
    [minutes] = await world.mails(query="minutes")
    assert "whole" not in minutes and "mail_read has all" in minutes["text"]
    assert not any("text" in each for each in await world.mails(query="committee"))
    token = Caller(Origin.DOOR, "door:x", world.clock.now())
    through_the_door = json.dumps(await world.tool("mail_search", token, query="bill"))
    assert "snippet" in through_the_door and "Cheers" not in through_the_door and '"to"' not in through_the_door


async def test_file_comes_with_its_blanks_and_never_with_a_login_code(gmail):
    gmail.arrives(unsure(files=[("a.pdf", "application/pdf", pdf(f"Kirje {VALUE}"))]), hours=2)
    book = Workbook()
    book.active.append([LOGIN])
    book.save(sheet := io.BytesIO())
    gmail.arrives(letter("Papers", files=[("a.xlsx", "application/octet-stream", sheet.getvalue())]), hours=1)
    world = await gmail.start()
    [blanked] = await world.mails(query="kirje")
    assert "Kirje [hidden]" in blanked["attachment_text"] and VALUE not in json.dumps(blanked)
    [papers] = await world.mails(query="papers")
    assert "attachment_text" not in papers and CODE not in json.dumps(papers)
