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
    assert_only_the_value_is_blanked(text, value)


def assert_only_the_value_is_blanked(text, value, source=Source.PROGRAM):
    found = assess(text.format(value), source)
    assert not found.sure
    assert blanked(text.format(value), found.suspects) == text.format("[hidden]")


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("One more step\n\nPlease punch in {} on the page that you have open.", "7301-6482"),
        ("Nearly there\n\n{} opens the app for you. It is gone in five minutes.", "7301"),
        ("Nearly there\n\nGive us {} when we ask, and you are done.", "730164"),
        ("Approve your purchase\n\nTo pay EUR 59.00 for your order, enter {} at the checkout.", "730164"),
        ("Your order at Lumo\n\nYou are paying $59.00. Use {} to authorise this payment.", "7301"),
        ("Transfer of £200.00\n\nTo send it to Mia, reply with {} and we will do the rest.", "730164"),
        ("Maksu 59,00 €\n\nHyväksy maksu luvulla {} verkkopankissa.", "73016"),
        ("お支払い\n\n5,900円のお支払いには{}を入力してください。", "730164"),
        ("Card payment\n\nTotal: 59.00 EUR\n\n{}\n\nType it on the shop's page to finish your order.", "730164"),
        ("Link your player\n\nSend /link {} to our bot and you are set.", "K7Q2XD"),
        ("Your code\n\nYour code: #{}\n\nThanks, the team", "730164"),
        ("See your booking\n\nUse the code below.\n\n{}\n\nIt is good for a quarter of an hour.", "730164"),
        ("Pair your TV\n\nOn the screen, type {} and press OK.", "HVTRMZ"),
        ("Confirm your address\n\nType the number {} on the open page.", "73016482"),
        ("New sign-in from Lisbon\n\nIf it was you, enter {} to go on.", "7301"),
        ("Sign in\n\nTo sign in, enter {} on the page.", "2019"),
        ("Sign in\n\nTo sign in, enter {} on the page.", "seven three zero one"),
        ("Two-step setup\n\nIf you cannot scan, add the key {} to your authenticator app.", "JBSW Y3DP EHPK 3PXP"),
    ],
)
def test_code_in_mid_sentence_is_blanked(text, value):
    assert_only_the_value_is_blanked(text, value)


def test_backup_code_that_looks_like_a_word_is_blanked_with_its_list():
    text = "Spare codes\n\n4f8a2c91\n7be3502a  facedead\n\nKeep them safe, and never share them."
    assert "facedead" in assess(text, Source.PROGRAM).suspects


@pytest.mark.parametrize(
    ("text", "value", "source"),
    [
        ("Your server\n\nUser | root\nPassword | {}\n\nTotal 4.90", "hq7vlx2m", Source.PROGRAM),
        ("Your server\n\nUser | Password | Role\nrobin | {} | admin", "ottermaple", Source.PROGRAM),
        ("Welcome\n\nYour first password is {}. Change it when you can.", "ottermaple", Source.PROGRAM),
        ("Welcome\n\nYour temporary password is {}.", "maple otter lantern", Source.PROGRAM),
        ("Your access\n\nYou get in with robin / {} from today.", "Hq7!vLx2", Source.PROGRAM),
        ("Your app password\n\nUse {} in your mail program.", "abkd wmzq plxt ruvn", Source.PROGRAM),
        ("Welcome\n\nUser: robin\nPassword: {}\n\nSee you", "Sunflower", Source.PERSON),
        ("Portal\n\nI have set your password to {} for now, so change it.", "Maple-Otter-Frost", Source.PERSON),
        ('Portal\n\nThe password is "{}" as before.', "maple otter", Source.PERSON),
        ("vpn\n\nuser: robin\npass: {}\n\ncheers", "otter2026", Source.PERSON),
        ("First day\n\nMeeting at 9:00 in room 4. User robin, password {}, see you.", "Maple7otter", Source.PERSON),
        ("Your database\n\nIt is at postgres://robin:{}@db.lumo.example/main", "hq7vlx2m", Source.PERSON),
        ("Your API key\n\nHere is the key for your account: {}", "lk_4f8a2c917be3502a", Source.PROGRAM),
        ("Portal\n\nLog in as robin with {} and have a look.", "Maple2026!", Source.PERSON),
    ],
)
def test_password_in_a_cell_a_sentence_or_plain_words_is_blanked(text, value, source):
    assert_only_the_value_is_blanked(text, value, source)


@pytest.mark.parametrize(
    "text",
    [
        "Mia added you\n\nShe saved you a seat: https://lumo.example/join/{}",
        "Join Acme on Lumo\n\nMia has invited you to work with the team.\n\nAccept (https://lumo.example/t/{})",
        "Release your payout\n\nYour 59.00 EUR is ready for you: https://lumo.example/payouts/approve/{}",
        "Is this your new laptop?\n\nIf so, let it in: https://lumo.example/d/{}",
        "New sign-in from Lisbon\n\nIf it was you, tap here: https://lumo.example/d/{}",
        "Here you go\n\nTap and you are in: https://lumo.example/s/{}",
        "Open the app\n\nTap on your phone: lumo://open?t={}",
        "Approve this payment\n\n59.00 EUR to Lumo at 14:02. Approve (https://bank.example/payments/{})",
        "Bestellung\n\nSumme 24,90 €. Legen Sie Ihr Passwort fest: https://shop.example/k/{}",
        "Ingia\n\nBofya hapa: https://lumo.example/p/{}",
        "Choose a password\n\nHere you go: https://lumo.example/m?ref={}",
        "Your portal\n\nSee your invoices. This link signs you in: https://lumo.example/billing/invoices/{}",
        "Your login\n\nHere you go: https://lumo.example/go/{}\n\n" + "Small print. " * 300,
    ],
    ids=lambda text: text[:30],
)
def test_link_that_lets_its_reader_in_is_blanked_whatever_its_address(text):
    assert_only_the_value_is_blanked(text, TOKEN)


@pytest.mark.parametrize(
    "text",
    [
        "Sign-in report\n\nLogins: 14820\nFailed: 312\nOne-time codes sent: 2093",
        "Copy\n\nHow is this? https://lumo.example/magic?token={{token}}",
    ],
)
def test_counts_and_placeholders_seal_nothing(text):
    assert not assess(text, Source.PROGRAM).sure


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
        "Thanks for your order\n\nWe have packed 730164 and it leaves today. Total 24.90",
        "Your parcel is here\n\nEnter 730164 at the locker to open it.",
        "Please confirm your booking\n\nYour booking 730164 is held until Friday.",
        "Your trip to Porto\n\nYour confirmation code is K7Q2XD. Your flight leaves at 07:35.",
        "Your invoice\n\nPlease use 730164 as the reference when you pay 24.90.",
        "Your repair\n\nJob 730164 is done, and you can fetch the bike.",
        "Shipped\n\nLog in to follow 1Z999AA10123456784 on its way.",
        f"Call with Mia\n\nThursday at 14:00: https://talk.example/join/{TOKEN}",
        f"Catch-up\n\nLog in with this link at 14:00: https://talk.example/j/7301648?pwd={TOKEN}",
        f"Budget\n\nMia shared a sheet and invited you to edit it: https://lumo.example/d/{TOKEN}",
        "Your stay\n\nThe Wi-Fi password is Maple2026 and the towels are upstairs.",
        "About your account\n\nYour new password is active. Your old password is no longer valid.",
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


@pytest.mark.parametrize("filler", ["1 ", ": ", "a.", "a@", "://a/", "?a=", "A-", "password | ", "enter "])
def test_flood_hides_no_code(filler):
    assert assess(f"Hi\n\n{filler * 10_000}\n\nYour login code is 730164.", Source.PROGRAM).sure
