"""The rules' three answers, and the blanks that stand in for what they are unsure of."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tools.core.privacy.sealing.assessment import Assessment, assess
from tools.core.privacy.sealing.blanks import blanked
from tools.core.privacy.sealing.setting import Source

TOKEN = "Wd81Kq03ZpLx7vNb52Hs"


@pytest.mark.parametrize(
    "text",
    [
        "Your verification code is 730164.",
        "Your code is 7301. It expires in 10 minutes.",
        "Temporary password: Hq7!vLx2",
        f"https://lumo.example/password/reset?token={TOKEN}",
        f"Sign in to Lumo (https://click.lumo.example/c/{TOKEN})\n\nIf you didn't request this, ignore it.",
    ],
)
def test_secret_that_is_named_as_one_is_sure(text):
    assert assess(text, Source.PROGRAM) == Assessment(sure=True)


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("შესვლა\n\nთქვენი ერთჯერადი რიცხვია:\n\n{}\n\nმადლობა", "730164"),
        ("Ingia\n\nTumia {} kuingia kwenye akaunti yako.", "730164"),
        ("Prisijungimas\n\nJūsų kodas {} galioja 5 minutes.", "7301"),
        ("Sign-in code\n\nIt is shown below. Put it into the open page.\n\n{}\n\nThanks", "HVTR-MZKP"),
        ("Saioa hasteko kodea\n\nHona hemen:\n\n{}\n\nEskerrik asko", "TOBAKE"),
        ("Cod de acces\n\nCodul tău este {}. Nu îl da nimănui.", "HVTRMZ"),
        ("Slaptažodis\n\nJūsų slaptažodis yra {} iki rytojaus.", "Tz84kq!M2"),
        ("Backup codes\n\nKeep them safe:\n\n{}", "abkd-wmzq  plxt-ruvn"),
        ("Words\n\nType these on the sign-in page:\n\n{}\n\nThey expire in 9 minutes.", "maple otter lantern frost"),
        ("Welcome\n\nThanks for joining! One click and you are in: https://lumo.example/go/{}", TOKEN),
        ("Mewngofnodi\n\nDyma fe:\n\n{}", "7q2kd9xw"),
        ("Dati\n\nLietotājs: robin\nSlepenvārds: {}", "Hq7!v>Lx2"),
        ("Come on in\n\nThe way is here, and you are welcome: https://lumo.example/back?user=7&secret={}", TOKEN),
        ("Zu viele Versuche\n\nSo geht es für Sie weiter: https://lumo.example/unlock?unlock_token={}", TOKEN),
        ("Uus salasõna\n\nVajuta siia (https://u7.post.example/ls/click?upn={})", TOKEN),
        ("Uus salasõna\n\nAva lumo.example/uus/{}", TOKEN),
        ("Új belépés\n\nhttps://lumo.example/belépés/{}", TOKEN),
    ],
)
def test_shape_alone_makes_a_value_suspect_in_any_language(text, value):
    found = assess(text.format(value), Source.PROGRAM)
    assert not found.sure
    assert blanked(text.format(value), found.suspects) == text.format("[hidden]")


@pytest.mark.parametrize(
    "text",
    [
        "Your trip to Porto\n\nBooking reference\n\nK7Q2XD\n\nSign in to choose your seat.",
        "Thanks for your order\n\nOrder number:\n730164\n\nTotal 24.90",
        "Η παραγγελία σας\n\nΑριθμός παραγγελίας:\n\n730164",
        "Csomagod úton van\n\nCsomagszám: 73016482",
        f"Your parcel is on its way\n\nFollow it: https://post.example/track?token={TOKEN}",
        f"Mia shared a plan with you\n\nOpen it here: https://lumo.example/w/{TOKEN}",
        "[shop] Expire the password reset link\n\nhttps://git.example/shop/commit/8c1f04be77a2d9350e6b41cf",
        "Standup\n\nhttps://meet.example.com/j/7301648?pwd=Wd81Kq03Zp\nMeeting ID: 730 1648\nPasscode: 552901",
        "News from the club\n\nIMPORTANT\n\nThe pool is closed this week, and we are sorry.",
    ],
)
def test_references_and_everyday_links_are_clear(text):
    assert assess(text, Source.PROGRAM) == Assessment()


def test_bare_number_in_a_file_is_clear():
    assert assess("Meter reading\n\n730164\n\nThank you", Source.FILE) == Assessment()


def test_more_suspects_than_can_be_blanked_are_sure():
    links = "\n".join(f"https://lumo.example/a?secret={TOKEN}{number}" for number in range(101))
    assert assess(links, Source.PROGRAM).sure


@pytest.mark.parametrize("spelled", ["730164", "730 164", "7 | 3 | 0 | 1 | 6 | 4", "７３０１６４", "73\u200b01\n> 64"])
def test_value_is_blanked_however_it_is_spelled(spelled):
    assert blanked(f"Grüße: {spelled}.", ["730-164"]) == "Grüße: [hidden]."


def test_short_value_is_not_blanked_inside_a_longer_number():
    assert blanked("Parcel 9973016, PIN 7301", ["7301"]) == "Parcel 9973016, PIN [hidden]"


@settings(derandomize=True, max_examples=150)
@given(st.text(st.sampled_from("7３0aKQé\u0301\u200bﬁ-|>:#/ \n"), max_size=24), st.sampled_from(list(Source)))
def test_whatever_is_suspect_can_be_blanked(line, source):
    text = f"Koodi\n\n{line}\n\nhttps://lumo.example/a?secret={line}"
    suspects = assess(text, source).suspects
    left = blanked(text, suspects)
    assert blanked(left, suspects) == left
    assert (left != text) == bool(suspects)


@pytest.mark.parametrize("filler", ["1 ", ": ", "a.", "a@", "://a/", "?a=", "A-"])
def test_flood_hides_no_code(filler):
    assert assess(f"Hi\n\n{filler * 10_000}\n\nYour login code is 730164.", Source.PROGRAM).sure
