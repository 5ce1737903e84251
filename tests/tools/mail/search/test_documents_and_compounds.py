"""Search finds a word inside a compound, and in a document that has passed the sealing check."""

import pytest

from tests.bot.capture.samples import docx, pdf
from tests.letters import CODE, LOGIN, letter
from tools.core.text import fts


def with_pdf(subject, text, **options):
    return letter(subject, files=[("a.pdf", "application/pdf", pdf(text))], **options)


@pytest.mark.parametrize(
    ("text", "word", "found"),
    [
        ("Ihre Stromrechnung", "rechnung", True),
        ("Nebenkostenabrechnung 2026", "Kosten", True),
        ("Nebenkostenabrechnung 2026", "Abrechnung", True),
        ("Hier ist die Einkommensteuererklärung", "ERKLÄRUNG", True),
        ("Wir sind in der Hauptstraße", "strasse", True),
        ("ZAHNARZTTERMIN", "arzt", True),
        ("Here is the Mietvertrag you wanted", "vertrag", True),
        ("Der Weg zum Parkplatz", "platz", True),
        ("Ihr Rentenplan", "plan", True),
        ("scan_stromrechnung.pdf", "rechnung", True),
        ("Information on a different matter", "rent", False),
        ("Confirmation of the important transport", "port", False),
        ("Confirmation of the important transport", "firm", False),
    ],
)
def test_inner_words_are_those_of_german_compounds(text, word, found):
    assert any(end.startswith(fts.folded(word)) for end in fts.inner_words(text).split()) == found


async def test_compounds_and_documents_are_found_unasked(either):
    either.arrives(letter("Ihre Nebenkostenabrechnung"), hours=1)
    either.arrives(with_pdf("Lease", "The deposit is due in March"), hours=2)
    files = [
        ("broken.pdf", "application/pdf", b"%PDF"),
        ("b.docx", "application/octet-stream", docx("Der Mietvertrag")),
    ]
    either.arrives(letter("Papers", files=files), days=3)
    world = await either.start()
    assert await world.subjects(query="kosten") == ["Ihre Nebenkostenabrechnung"]
    assert await world.subjects(query="vertrag") == ["Papers"]
    [found] = await world.mails(query="deposit")
    assert found["snippet"] == "In an attachment: <outside>The deposit is due in March</outside>"
    world.arrives(with_pdf("Just now", "Piano tuning"))
    assert await world.subjects(query="piano") == ["Just now"]


async def test_documents_of_hidden_mail_are_not_read(gmail):
    gmail.model.judge = lambda text: {"sealed": "Private" in text}
    gmail.arrives(with_pdf("Private", "walrus"))
    gmail.arrives(with_pdf("Unchecked", "walrus"), days=20)
    gmail.arrives(with_pdf("Prize", "walrus"), "spam")
    gmail.arrives(with_pdf("Enclosed", f"walrus. {LOGIN}"), hours=1)
    world = await gmail.start()
    await world.send("/spam")
    assert world.sql("SELECT * FROM mail_file_texts") == []
    assert await world.mails(query="walrus") == [] and CODE not in world.model.everything
    assert await world.subjects() == ["Unchecked"]
    assert await world.subjects(query="walrus") == ["Unchecked"]


async def test_mail_of_an_earlier_release_is_indexed_anew(gmail):
    gmail.arrives(with_pdf("Stromrechnung", "Meter reading"), days=2)
    world = await gmail.start()
    world.sql("UPDATE mail_index SET subject = 'stromrechnung', body = ''")
    world.sql("DELETE FROM mail_file_texts")
    world.sql("UPDATE mail SET files_due = 20")
    world.sql("INSERT INTO mail_to_reindex SELECT key FROM mail")
    assert await world.subjects(query="rechnung") == []
    await world.restart()
    assert await world.subjects(query="rechnung meter") == ["Stromrechnung"]
