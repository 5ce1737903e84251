import re

from tests.fakes.anthropic import call


async def test_welcome_with_nothing_linked_suggests_no_mail_or_calendar_and_starts_the_google_link(world):
    welcome = await world.send("/start")
    assert "Remind me" in welcome.text and "Dentist" not in welcome.text and "Which mail" not in welcome.text
    assert "✅ Model" in welcome.text and welcome.text.count("not connected") == 2
    await world.tap(welcome, "Link Gmail")
    [url] = world.last.styled("text_link")
    assert "gmail" in url
    await world.tap(welcome, "Link Google Calendar")
    assert "/calendar_done" in world.last.text
    await world.tap(welcome, "Other calendar")
    assert "secretary setup" in world.last.text and "CalDAV" in world.last.text


async def test_without_a_google_client_the_buttons_say_what_to_run_and_the_suggested_event_works(local):
    welcome = await local.send("/start")
    assert list(welcome.buttons) == ["Connect mail", "Connect a calendar"]
    await local.tap(welcome, "Connect mail")
    assert len(local.last.text.splitlines()) == 2 and "app password" in local.last.text
    assert "Dentist" in welcome.text and "events stay on this computer" in welcome.text
    await local.approve("calendar_create", title="Dentist", start="2027-01-15T10:00", end="2027-01-15T11:00")
    assert len(await local.events()) == 1


async def test_without_a_model_the_welcome_suggests_commands_that_work(unstarted):
    unstarted.without("ANTHROPIC_API_KEY")
    world = await unstarted.start()
    welcome = await world.send("/start")
    assert "Write to me" not in welcome.text and "Connect a model" in welcome.buttons
    examples = welcome.styled("code")
    assert [(await world.send(example)).text[0] for example in examples] == ["🧾", "🧾"]


async def test_with_all_connected_there_is_no_next_step_and_all_is_well(gmail):
    gmail.link_google()
    world = await gmail.start()
    welcome = await world.send("/start")
    assert welcome.text.count("✅") == 3 and "Which mail" in welcome.text and "Dentist" in welcome.text
    assert not welcome.buttons
    assert (await world.send("/status")).text.endswith("Health: all well")


async def test_a_disconnected_mailbox_that_is_still_in_the_settings_is_not_connected(unstarted, imap_account):
    unstarted.use_imap(imap_account)
    world = await unstarted.start()
    assert "✅ Mail" in (await world.send("/start")).text
    assert (await world.send("/status")).text.endswith("but I watch no calendar account")
    await world.send("/disconnect mail")
    assert "Mail: not connected" in (await world.send("/start")).text


async def test_status_says_what_is_not_watched_and_does_not_nag(local):
    status = await local.send("/status")
    assert status.text.endswith("but I watch no mailbox and no calendar account")
    assert "⚠️" not in status.text and not status.buttons


async def test_help_fits_a_screen_and_its_topics_hold_every_command_once(world):
    page = await world.send("/help")
    assert len(page.text.splitlines()) <= 12 and len(page.buttons) == 6
    listed = []
    for topic in list(page.buttons):
        listed += re.findall(r"(?m)^/(\w+) – ", (await world.tap(page, topic)).text)
        await world.tap(page, "Back")
    assert sorted(listed) == sorted(command.name for command in world.app.menu)
    for typed in ("/help Mail", "/help /spam"):
        assert "/inbox – " in (await world.send(typed)).text


async def test_audit_names_who_did_what_without_codes(local):
    local.model.will(
        call("calendar_create", title="Dentist", start="2027-01-15T10:00", end="2027-01-15T11:00", last=True)
    )
    card = await local.send("Dentist on Friday at ten")
    await local.tap(card, next(iter(card.buttons)))
    text = (await local.send("/audit")).text
    assert "Assistant · New event: proposed" in text and "You · New event: approved" in text and "_" not in text
