"""Whether a mail is the owner's own, and whether it asks them."""

from datetime import date

import pytest

from tests.letters import ANN, OWNER, letter
from tests.world import START
from tools.mail.content.mime import parse
from tools.mail.provider import Fetched, Folder, Place
from tools.mail.triage.rules import by_rules

LIST = {"to": "choir@lists.example", "list_id": "<choir>", "list_post": "<mailto:choir@lists.example>"}
EARLIER = letter("Plan")


@pytest.mark.parametrize(
    ("text", "headers", "kind"),
    [
        ("Who drives?", {"to": "owner+hut@example.com", "cc": OWNER}, "needs_reply"),
        ("Who drives?", {"to": "bo@example.net", "cc": "old@school.example"}, "fyi"),
        ("Who drives?", {"to": "bo@example.net", "cc": "all@me.example", "x_original_to": "all@me.example"}, "fyi"),
        ("Who drives?", {"sender": OWNER, "to": ANN}, "fyi"),
        ("Any slot?", {"sender": OWNER, "reply_to": ANN}, "needs_reply"),
        ("Can anyone bring the scores?", LIST, "needs_reply"),
        ("Can anyone bring the scores?", LIST | {"parent": EARLIER}, "bulk"),
        ("Can anyone bring the scores?", LIST | {"sender": "noreply@example.org"}, "bulk"),
        ("Can anyone bring the scores?", LIST | {"sender": OWNER}, "fyi"),
        ("Lovely, wasn't it?\n\n-- \nDo you want to leave?", LIST | {"delivered_to": LIST["to"]}, "bulk"),
        ("Answers below.\n\nFrom: Owner\nSent: Monday\nSubject: Plan\n\nWhen?\nAt noon.", {}, "fyi"),
        ("Have you seen our sale?", {"list_unsubscribe": "<https://example.org/off>"}, "bulk"),
    ],
)
def test_question_counts_where_it_is_put_to_the_owner(text, headers, kind):
    read = parse(letter("Re: Plan", text, **headers), "mx.google.com")
    assert by_rules(read, own=False, owner=OWNER, day=date(2027, 1, 11), aliases=["old@school.example"]).kind == kind


@pytest.mark.parametrize(
    ("folder", "headers", "is_own"),
    [
        (Folder.SENT, {}, True),
        (Folder.SENT, {"delivered_to": OWNER}, False),
        (Folder.INBOX, {}, False),
        (Folder.INBOX, {"parent": EARLIER}, True),
        (Folder.INBOX, {"parent": EARLIER, "verified": False}, False),
        (Folder.INBOX, {"x_secretary_id": "copied", "delivered_to": OWNER}, False),
    ],
)
def test_gmails_sent_label_alone_proves_no_authorship(folder, headers, is_own):
    raw = letter("Plan", sender=OWNER, **{"verified": None} | headers)
    fetched = Fetched(Place("1", folder), START, raw, also_sent=folder == Folder.INBOX)
    assert fetched.is_own(parse(raw, "mx.google.com").head) == is_own
