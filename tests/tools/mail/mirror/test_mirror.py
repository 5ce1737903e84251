"""Linking a mailbox, and keeping its mirror."""

from hashlib import sha256
from urllib.parse import parse_qs, urlsplit

from tests.fakes.gmail import SCOPE
from tests.fakes.google import REFRESH_TOKEN, error_body
from tests.letters import LOGIN, letter, own
from tests.world import MAIL_TOKEN, until
from tools.google.account import CONTACTS_SCOPE


async def paste_answer(world, command, token=MAIL_TOKEN, scope=SCOPE):
    [link] = (await world.send(command)).styled("text_link")
    asked = {name: value for name, [value] in parse_qs(urlsplit(link).query).items()}
    world.google.challenge = (asked["code_challenge"], "the-code", asked["redirect_uri"])
    world.google.grant = {"refresh_token": token, "scope": scope}
    world.google.refresh_tokens.add(token)
    await world.send(f"{asked['redirect_uri']}/?state={asked['state']}&code=the-code")
    return asked


async def test_connect_mail_links_by_paste_into_its_own_token_file(world):
    world.mailbox = world.gmail
    world.arrives(letter("Lunch"), hours=2)
    assert (await world.tool("mail_search"))["code"] == "not_connected"
    assert (await paste_answer(world, "/connect_mail"))["scope"].split() == [SCOPE, CONTACTS_SCOPE]
    assert world.saying("Gmail is connected") and world.saying("Mail is ready: 1 message ")
    assert MAIL_TOKEN in world.mail_token_file.read_text() and world.mail_token_file.stat().st_mode & 0o777 == 0o600
    assert not world.token_file.exists() and world.google.count("/device/code") == 0
    assert await world.subjects() == ["Lunch"]
    assert (await world.tool("calendar_list", from_="2027-01-11", to="2027-01-12"))["code"] == "not_connected"


async def test_calendar_token_is_not_used_for_mail(linked):
    assert (await linked.tool("mail_search"))["code"] == "not_connected"
    assert "/connect_mail" in (await linked.send("/inbox")).text and linked.gmail.log == []


async def test_grant_without_the_mail_scope_is_not_kept(world):
    await paste_answer(world, "/connect_mail", scope="openid")
    assert "Mail access was not granted" in world.last.text and not world.mail_token_file.exists()


async def test_mailbox_of_the_settings_is_not_linked_a_second_time(unstarted, imap_account):
    unstarted.use_imap(imap_account)
    world = await unstarted.start()
    assert "linked over IMAP already" in (await world.sign_in("/connect_mail", MAIL_TOKEN)).text
    assert not world.mail_token_file.exists()


async def test_window_is_mirrored_newest_first_and_nothing_is_marked_read(either):
    handles = [either.arrives(letter(f"Day {n}"), days=n) for n in (3, 1, 29, 45)]
    either.arrives(own("Mine"), "sent", days=2)
    either.arrives(letter("Prize"), "spam")
    either.arrives(letter("Old news"), "trash")
    world = await either.start(MAIL_TRIAGE="rules")
    assert world.saying("Mail is ready: 4 messages")
    assert await world.subjects() == ["Day 1", "Mine", "Day 3", "Day 29"]
    assert await world.subjects(folder="Sent") == ["Mine"]
    await world.tool("mail_read", id=(await world.mails())[0]["id"])
    assert all(world.mailbox.flags(handle) == {"unread"} for handle in handles)
    assert b"Prize" not in world.stored()


async def test_reads_moves_and_deletions_made_elsewhere_are_followed(either):
    read, moved, erased, junked = (either.arrives(letter(name), hours=n) for n, name in enumerate("ABCD", 1))
    world = await either.start()
    before = await world.mails()
    world.mailbox.mark(read, unread=False)
    world.mailbox.move(moved, "archive")
    world.mailbox.erase(erased)
    world.mailbox.move(junked, "spam")
    assert await world.subjects(unread=True) == ["B"] and await world.subjects(folder="inbox") == ["A"]
    assert [each["id"] for each in await world.mails()] == [each["id"] for each in before[:2]]
    assert (await world.tool("mail_read", id=before[3]["id"]))["code"] == "not_found"
    world.mailbox.move(junked, "inbox")
    assert await world.subjects() == ["A", "B", "D"] and len(world.model.small_requests) == 4


async def test_seals_and_notification_marks_survive_a_resync(either):
    either.arrives(letter("Private"), hours=1)
    world = await either.start()
    await world.tap_under_more(await world.open_mail(), "Hide from assistant")
    world.model.judge = lambda text: {"kind": "important", "urgent": True}
    world.arrives(letter("Fire"))
    await world.jump(minutes=1)
    world.mailbox.invalidate()
    await world.restart()
    await world.jump(minutes=1)
    assert await world.subjects() == ["Fire"]
    assert len(world.saying("Fire")) == 1 and len(world.model.small_requests) == 2


async def test_idle_brings_new_mail_without_a_poll(unstarted, imap_account):
    unstarted.use_imap(imap_account)
    world = await unstarted.start(MAIL_TRIAGE="rules")
    world.arrives(letter("Urgent: the roof"))
    await until(lambda: world.saying("the roof"))


async def test_backfill_keeps_to_the_quota_shows_progress_and_leaves_room(unstarted):
    unstarted.link_gmail()
    for n in range(150):
        unstarted.arrives(letter(f"Number {n}"), days=8, minutes=n)
    world = await unstarted.start(MAIL_TRIAGE="rules")
    [report] = world.saying("Reading the last 30 days")
    result = await world.tool("mail_search")
    assert result["status"] == "partial" and "Number 0" in result["items"][0]["subject"]
    await world.live(seconds=70)
    assert "of 150" in report.text and ": 0 of" not in report.text
    await world.live(minutes=3)
    assert "Mail is ready: 150 messages" in report.text and "all well" in (await world.send("/status")).text


async def test_unreadable_and_oversized_mail_is_recorded_and_skipped(gmail, monkeypatch):
    nested = b"".join(b'Content-Type: multipart/mixed; boundary="b%d"\r\n\r\n--b%d\r\n' % (n, n) for n in range(3000))
    gmail.arrives(b"From: a@example.org\r\nSubject: Nested\r\n" + nested, hours=1)
    gmail.arrives(letter("Fine"), hours=2)
    world = await gmail.start()
    assert await world.subjects() == ["Fine"]
    assert "1 unreadable" in (await world.send("/status")).text
    await world.open_mail()
    assert "Nested" in world.last.text and "Open it in your mail app" in world.last.text


async def test_message_that_cannot_be_fetched_holds_up_no_other(gmail):
    gmail.arrives(letter("Fine"), hours=2)
    poison = gmail.arrives(letter("Poison"), hours=1)
    fault = gmail.gmail.fail(f"/messages/{poison}", 500, error_body(500, "backendError"), times=float("inf"))
    world = await gmail.start(MAIL_TRIAGE="rules")
    await world.live(minutes=2)
    found = await world.tool("mail_search")
    assert len(found["items"]) == 1 and "could not be fetched" in found["warnings"][0]
    assert "1 unreadable" in (await world.send("/status")).text
    fault.times = 0
    await world.live(hours=1)
    assert await world.subjects() == ["Poison", "Fine"]


async def test_mail_that_came_during_an_outage_is_fetched_soon_after_it(gmail):
    world = await gmail.start(MAIL_TRIAGE="rules")
    await world.jump(hours=2)
    outage = world.gmail.fail(f"/messages/{world.arrives(letter('Lunch'))}", 503, times=float("inf"))
    await world.live(minutes=25)
    assert "could not be fetched" in (await world.send("/inbox")).text
    outage.times = 0
    await world.live(minutes=11)
    assert await world.subjects() == ["Lunch"]


async def test_dead_token_gives_one_notice_and_never_no_mail(gmail):
    gmail.arrives(letter("Lunch"), hours=1)
    world = await gmail.start()
    world.google.refresh_tokens.clear()
    world.google.access_tokens.clear()
    await world.live(hours=2)
    await world.restart()
    assert (await world.tool("mail_search", query="invoice"))["code"] == "not_connected"
    stale = await world.tool("mail_search")
    assert stale["status"] == "partial" and "/connect_mail" in stale["warnings"][0] and len(stale["items"]) == 1
    assert len(world.saying("/connect_mail")) == 1
    await paste_answer(world, "/connect_mail", token="another-token")
    assert await world.subjects() == ["Lunch"] and len(world.model.small_requests) == 1


async def test_wrong_password_gives_one_notice(unstarted, imap_account):
    unstarted.use_imap(imap_account)
    world = await unstarted.start(MAIL_PASSWORD="not-the-password")
    assert (await world.tool("mail_search"))["code"] == "not_connected"
    assert len(world.saying("MAIL_PASSWORD")) == 1


async def test_disconnect_asks_which_and_erases_the_mirror(gmail):
    gmail.link_google()
    gmail.arrives(letter("Lisbon", "The tram leaves at nine."), hours=1)
    gmail.arrives(letter("Code", LOGIN), hours=2)
    world = await gmail.start()
    await world.tap(await world.send("/disconnect"), "Gmail")
    assert not world.mail_token_file.exists() and REFRESH_TOKEN in world.token_file.read_text()
    assert world.sql("SELECT * FROM mail_texts") == world.sql("SELECT * FROM mail_index") == []
    assert (await world.tool("mail_search"))["code"] == "not_connected"


async def test_another_account_replaces_the_mirror(gmail):
    first = gmail.arrives(letter("First account"), hours=1)
    world = await gmail.start()
    world.gmail.erase(first)
    world.gmail.address = "other@example.com"
    world.arrives(letter("Second account"), hours=1)
    await paste_answer(world, "/connect_mail", token="another-token")
    assert await world.subjects() == ["Second account"] and "other@example.com" in (await world.send("/status")).text


async def test_mail_that_leaves_the_window_is_erased_but_its_seal_stays(either):
    either.arrives(letter("Private matter"), days=20)
    either.arrives(letter("Ordinary matter"), days=21)
    world = await either.start(MAIL_TRIAGE="rules")
    await world.tap_under_more(await world.open_mail(), "Hide from assistant")
    await world.jump(days=15)
    await world.jump(days=1)
    assert world.sql("SELECT * FROM mail_texts") == []
    assert await world.subjects(query="matter") == ["Ordinary matter"]


async def test_mail_that_kills_the_reader_is_set_aside_and_named_and_the_next_is_read(gmail):
    world = await gmail.start()
    deadly = letter("Deadly", sender="x@evil.example")
    world.sql("INSERT INTO reader_attempts VALUES (?, 2, 4e9)", f"Ingest.prepare {sha256(deadly).hexdigest()}")
    world.arrives(deadly)
    world.arrives(letter("Harmless"))
    await world.jump(minutes=1)
    await world.restart()
    [notice] = world.saying("I could not read a mail")
    assert "x@evil.example · Deadly" in notice.text and "set it aside" in notice.text
    assert await world.subjects() == ["Harmless"]
    assert "I could not read x@evil.example · Deadly" in (await world.send("/open")).text
