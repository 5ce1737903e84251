"""Format 13 stored preferences, roles and kinds of secret in English words. Each keeps its meaning as a code.

`worded/13.zip` was made by the release of that format: every preference is changed, one calendar is "show only", and
two cards are open, the first of them for a mail that holds a one-time code.
"""

import zipfile
from pathlib import Path

import pytest

from tests.letters import letter

SETTINGS = """Alert before events: off (alert_lead)
Alert before travel: 45 min (travel_lead)
Buffer around events: 15 min (buffer)
Daily brief: 06:30 (brief)
Daily model budget: $2.50 (budget)
Open items, mail and notes under alerts: off (alert_context)
Mail digests: 12:30, 17:45 (digests)
Mail signature: Best,
Käpt'n "O" (signature)
Nudge about unanswered mail: 5 working days (nudge)
Quiet hours: 23:15-06:00 (quiet)
Routines: on (routines)
Suggestions from mail: off (suggestions)
Working days: Mon, Wed, Sat (working_days)
Working hours: 08:30-16:00 (working_hours)"""


@pytest.fixture
def released(unstarted):
    with zipfile.ZipFile(Path(__file__).parent / "worded" / "13.zip") as archive:
        archive.extractall(unstarted.workspace)
    unstarted.telegram.skip_ids()
    unstarted.link_gmail()
    unstarted.link_google()
    unstarted.arrives(letter("Lunch", "Does Thursday work?"), hours=1)
    return unstarted


async def open_card(world, number):
    """/pending shows a lone card at once."""
    shown = await world.send("/pending")
    if f"Show {number}" in shown.buttons:
        await world.tap(shown, f"Show {number}")
    return world.last


async def test_preferences_roles_and_access_levels_keep_their_meaning(released):
    world = await released.start()
    shown = (await world.send("/settings")).text.splitlines()
    assert set(SETTINGS.splitlines()) <= set(shown)
    assert "Local (Local files): show only" in (await world.send("/calendars")).text
    assert "“send”" in (await world.send("/mail_access")).text
    assert "“busy”" in (await world.send("/calendar_access")).text


async def test_mail_belongs_to_the_first_account_and_is_not_loaded_anew(released):
    places = released.sql("SELECT ref, mail FROM mail_places")
    world = await released.start()
    assert world.sql("SELECT id, address FROM mail_accounts") == [(1, "owner@example.com")]
    assert world.sql("SELECT ref, mail FROM mail_places WHERE account = 1") == places != []
    assert world.sql("SELECT key FROM jobs WHERE kind = 'mail.sync'") == [("1",)]


async def test_open_cards_still_run_and_a_secret_still_takes_send_away(released):
    world = await released.start()
    with_code = await open_card(world, 1)
    assert "This holds a one-time code" in with_code.text and "Send" not in with_code.buttons
    assert "Draft saved" in (await world.tap(with_code, "Save draft")).text
    await world.tap(await open_card(world, 1), "Send")
    [(_, raw)] = world.gmail.delivered
    assert b'It says "role": "show only".' in raw


async def test_card_that_was_altered_before_the_upgrade_gains_no_fingerprint_by_it(released):
    released.sql("UPDATE steps SET change = replace(change, 'ann@example.org', 'eve@example.net')")
    world = await released.start()
    await world.tap(await open_card(world, 2), "Send")
    assert world.gmail.delivered == [] and world.sql("SELECT 1 FROM proposals WHERE state = 'failed'")
