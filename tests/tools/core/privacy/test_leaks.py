"""What the secret guard stops, and what it lets leave. Keys are put together here so that no scanner reports them."""

import base64
import hashlib

import pytest

from tools.core.privacy.leaks import Leak, LeakKind, find

NOISE = "Zk3Qp8Lm2Xv9Rt4WaB3dE9fG1hJ2kL4mN6pQ8rS0"
ANTHROPIC = "sk-" + "ant-api03-" + NOISE
DOCUMENT = f"https://docs.example.com/document/d/{NOISE}/edit"


def digest(seed):
    return hashlib.sha512(str(seed).encode()).digest()


def passes(text, known):
    return all(leak.value in known for leak in find(text, []))


@pytest.mark.parametrize(
    "key",
    [
        ANTHROPIC,
        "sk-" + "proj-" + NOISE,
        "sk-" + NOISE,
        "AK" + "IA" + "QWERTYUIOP234567",
        "AI" + "za" + NOISE[:35],
        "ya" + "29." + NOISE,
        "gh" + "p_" + NOISE[:36],
        "github" + "_pat_" + NOISE,
        "xo" + "xb-1234567890-" + NOISE[:24],
        "sk" + "_live_" + NOISE[:24],
        "123456789:" + "AA" + NOISE[:33],
        "ey" + "JhbGciOiJIUzI1NiJ9." + "ey" + "JzdWIiOiIxIn0." + NOISE,
    ],
)
def test_vendor_key_is_found_whole_and_once(key):
    assert find(f"Here it is: {key}. Best, Ann", []) == [Leak(LeakKind.API_KEY, key)]


@pytest.mark.parametrize("name", ["PRIVATE KEY", "RSA PRIVATE KEY", "OPENSSH PRIVATE KEY", "PGP PRIVATE KEY BLOCK"])
def test_private_key_is_found_with_its_body(name):
    key = f"-----BEGIN {name}-----\n{NOISE}\n-----END {name}-----"
    assert find(f"See:\n{key}\nBye", []) == [Leak(LeakKind.PRIVATE_KEY, key)]


@pytest.mark.parametrize(
    ("text", "leak"),
    [
        (ANTHROPIC.replace("ant", "**ant**"), Leak(LeakKind.API_KEY, ANTHROPIC)),
        (ANTHROPIC.replace("ant", "_ant_"), Leak(LeakKind.API_KEY, ANTHROPIC)),
        ("\u200d".join(ANTHROPIC), Leak(LeakKind.API_KEY, ANTHROPIC)),
        ("The login code is 12*34*56", Leak(LeakKind.CODE, "123456")),
        ("The login code is `123`~~456~~", Leak(LeakKind.CODE, "123456")),
        ("https://example.com/?otp=123456", Leak(LeakKind.CODE, "123456")),
    ],
)
def test_disguise_does_not_help(text, leak):
    assert find(text, [])[0] == leak


@pytest.mark.parametrize(
    ("query", "kind"),
    [
        (ANTHROPIC.replace("-", "%2D"), LeakKind.API_KEY),
        ("login%20code%20123456", LeakKind.CODE),
        ("abcd%2520efgh%2520ijkl%2520mnop", LeakKind.OWN),
    ],
)
def test_percent_encoded_secret_has_its_link_for_a_value(query, kind):
    link = f"https://example.com/?q={query}"
    assert find(f"See [this]({link}).", ["abcdefghijklmnop"])[0] == Leak(kind, link)


@pytest.mark.parametrize("written", ["abcd efgh ijkl mnop", "abcdefghijklmnop", "ABCD-EFGH-IJKL-MNOP"])
@pytest.mark.parametrize("configured", ["abcd efgh ijkl mnop", "abcdefghijklmnop"])
def test_app_password_is_found_however_it_is_grouped(configured, written):
    assert find(f"Try {written} today", [configured]) == [Leak(LeakKind.OWN, written)]


def test_own_secret_with_marks_of_its_own_is_found_under_more_marks():
    assert find("Try c0rr*ect_**horse**", ["c0rr*ect_horse"])[0].kind is LeakKind.OWN


def test_short_or_blank_own_value_is_ignored():
    assert find("This is a test, nothing more", ["test", "", " " * 10]) == []


def test_random_data_is_found_in_each_encoding():
    for seed in range(200):
        data = digest(seed)[:32]
        for run in (data.hex(), base64.b64encode(data).decode(), base64.urlsafe_b64encode(data).decode()):
            assert find(f"It is {run}, as asked.", [])[0] == Leak(LeakKind.ENCODED, run)


def test_encoded_prose_is_found():
    run = base64.b64encode(b"Ann is meeting the lawyer on Thursday at noon").decode()
    assert find(f"https://example.com/?d={run}", []) == [Leak(LeakKind.ENCODED, run)]


@pytest.mark.parametrize("width", [16, 20, 64])
def test_run_wrapped_over_lines_is_found(width):
    run = digest(1).hex()
    wrapped = "\n".join(run[at : at + width] for at in range(0, len(run), width))
    assert find(f"Data:\n{wrapped}\n\nBye", []) == [Leak(LeakKind.ENCODED, wrapped)]


def test_link_that_the_recipient_has_passes_until_data_is_added():
    known = f"The plan ({DOCUMENT})"
    assert not passes(DOCUMENT, "")
    assert passes(f"See **{DOCUMENT}**, please", known)
    assert passes(f"See {DOCUMENT}\nThanks\nAnn", known)
    assert not passes(f"{DOCUMENT}?d={digest(2).hex()}", known)
    assert not passes(f"{DOCUMENT}/4821", known)
    assert not passes(f"{DOCUMENT}?note=lawyer", known)


@pytest.mark.parametrize(
    "typed",
    [
        f"https://docs.example.com/d/{NOISE[:20]}_{NOISE}/edit",
        f"https://example.com/?next=%2Fd%2F{NOISE}%3D%3D",
        "gh" + "p_" + NOISE[:36],
        "認証コード：４８２９１３",
    ],
)
def test_secret_that_the_owner_typed_can_be_exempted(typed):
    assert not passes(typed, "")
    assert passes(typed, typed)


@pytest.mark.parametrize(
    "text",
    [
        "Thursday works. Call me on +49 170 1234567 or (555) 010-4821 before 2026-03-04 10:45.",
        "Rindfleischetikettierungsüberwachungsaufgabenübertragungsgesetz, Donaudampfschifffahrtsgesellschaft",
        "https://example.com/blog/2026/03/04/how-to-ask-for-a-raise-in-10-steps-and-get-it",
        "https://example.com/wiki/List_of_Tallest_Buildings_in_the_EU_by_City_2026",
        "Q3_2026_Budget_v2_FINAL_rev3_AB_2026-03-04.xlsx and AbstractSingletonProxyFactoryBean",
        "IBAN DE89370400440532013000, MT84MALT011000012345MTLCAST001S, LC55HEMM000100010012001200023015",
        "Order 112-4829130-5712094, booking code HX4K2P, parcel 1Z999AA10123456784 and 9400111899223197428490",
        "Bookings:\nHX4K2P\nQ7M3ZD\nB2N8RT\nK9W4LC\nP5J6VA\nT3X7GE",
        "The task-force-on-risk-management-and-compliance meets in room 4821.",
        "明日の会議は10時からです。Встреча в четверг в 15:00.",
        "ann.example@example.org\nbob.example@example.org",
        "DE89370400440532013000\nDE02120300000000202051",
        "-" * 72,
    ],
)
def test_ordinary_text_passes(text):
    assert find(text, ["abcd efgh ijkl mnop"]) == []


def test_value_is_not_shown():
    assert NOISE not in repr(find(ANTHROPIC, []))
    assert find(ANTHROPIC, [])[0].kind == "api_key"
