"""The real program in its own process, killed and restarted."""

import asyncio
import signal
from datetime import UTC, datetime, timedelta

from tests.fakes import google, telegram
from tests.fakes.anthropic import KEY, call, say, together
from tests.world import until

TOMORROW = (datetime.now(UTC) + timedelta(days=1)).date()
DENTIST = {"title": "Dentist", "start": f"{TOMORROW}T10:00", "end": f"{TOMORROW}T11:00"}


async def test_main_job_from_linking_to_a_tap_after_a_restart(real):
    real.settings["TIMEZONE"] = "UTC"
    real.google.add("Board", f"{TOMORROW}T14:00", f"{TOMORROW}T15:00", zone="UTC")
    real.google.device = "approved"
    await real.start()
    real.telegram.message("/connect_calendar")
    await real.hear(google.USER_CODE)
    real.telegram.message("/calendar_done")
    await real.hear("is connected")
    real.model.will(
        call("calendar_list", **{"from": str(TOMORROW), "to": f"{TOMORROW}T23:59"}), say("The board, at two.")
    )
    real.telegram.message("what is on tomorrow?")
    await real.hear("The board, at two.")
    assert real.model.results[0]["items"][0]["title"] == "Board"
    real.model.will(call("calendar_create", **DENTIST, last=True))
    real.telegram.message("dentist at ten")
    card = await real.hear("New event")
    await until(lambda: real.sql("SELECT 1 FROM outbox WHERE state = 'waiting'") == [])
    await real.stop()
    await real.start()
    for _ in range(2):
        real.telegram.tap(card, card.buttons["Add"])
    await real.hear("Event added")
    await until(lambda: len(real.telegram.toasts) == 2)
    assert real.google.count("POST /calendar") == 1
    real.process.send_signal(signal.SIGTERM)
    assert await asyncio.wait_for(real.process.wait(), 10) == 0 and "Traceback" not in real.log.read_text()


async def test_killed_mid_turn_it_answers_after_a_restart_and_repeats_no_effect(real):
    real.link_google()
    await real.start()
    await until(lambda: real.google.count("/events"))
    hanging = real.google.fail("calendarList", hold=asyncio.Event())
    step = call("reminder_create", text="tea", in_minutes=60)
    step.calls.append(("calendar_list", {"from": str(TOMORROW), "to": f"{TOMORROW}T23:59"}))
    real.model.will(step, say("Thinking", pause=asyncio.Event()), say("Answered."), say("Also this."))
    real.telegram.message("tea in an hour, and what is on?")
    await hanging.reached.wait()
    await until(lambda: real.sql("SELECT 1 FROM outbox WHERE state = 'sent'"))
    await real.stop()
    await real.start()
    await until(lambda: len(real.model.requests) == 2)
    await real.stop()
    real.telegram.message("written while it was down")
    await real.start()
    await real.hear("Also this.")
    assert [each.text.split("\n")[0] for each in real.chat] == ["🧾 Reminder set", "Answered.", "Also this."]
    assert len(real.sql("SELECT * FROM reminders")) == 1


async def test_killed_while_a_write_is_in_flight_it_finds_the_event_and_adds_no_second(real):
    real.link_google()
    await real.start()
    real.model.will(call("calendar_create", **DENTIST, last=True))
    real.telegram.message("dentist")
    card = await real.hear("New event")
    in_flight = real.google.fail("POST /calendar", hold=asyncio.Event(), after=True)
    real.telegram.tap(card, card.buttons["Add"])
    await in_flight.reached.wait()
    await real.stop()
    await real.start()
    await real.hear("Event added")
    assert real.google.count("POST /calendar") == 1


async def test_reminder_survives_a_kill_and_telegram_errors_and_no_secret_is_logged(real):
    await real.start()
    real.telegram.message("/remind 0.03m tea")
    await real.hear("Reminder set")
    real.telegram.fail("sendMessage", None)
    real.telegram.fail("sendMessage", 500, {"description": f"/bot{telegram.TOKEN}/ broke"})
    real.telegram.flood("sendMessage", 1)
    await until(lambda: real.sql("SELECT 1 FROM outbox WHERE state = 'sent'"))
    await real.stop()
    real.telegram.fail("getUpdates", 409, {"description": "Conflict: terminated by other getUpdates request"})
    await real.start()
    await real.hear("⏰ tea")
    await until(lambda: "Another program is polling" in real.log.read_text())
    assert len(real.saying("⏰")) == 1
    assert not any(secret in real.log.read_text() for secret in (telegram.TOKEN[11:], KEY, google.CLIENT_SECRET))


async def test_second_instance_is_refused(real):
    await real.start()
    for command in ("run", "chat"):
        code, _, errors = await real.finish(command)
        assert code == 1 and errors.count("\n") == 1 and "already running" in errors


async def test_faults_at_start_are_one_line_that_names_the_setting(real):
    good = dict(real.settings)
    for name, value in [
        ("TELEGRAM_BOT_TOKEN", ""),
        ("TELEGRAM_OWNER_ID", ""),
        ("TIMEZONE", "Mars"),
        ("TELEGRAM_BOT_TOKEN", "1:canary"),
    ]:
        real.settings = good | {name: value}
        code, _, errors = await real.finish()
        assert code == 1 and errors.count("\n") == 1 and name in errors and "canary" not in errors


async def test_chat_works_in_a_terminal_that_only_knows_ascii(real):
    real.settings["PYTHONIOENCODING"] = "ascii"
    assert (await real.finish("chat", typed="/todo milk"))[1].startswith("? Task added")


async def test_chat_reads_piped_lines_and_takes_numbers_as_taps(real):
    real.without("TELEGRAM_BOT_TOKEN", "GOOGLE_CLIENT_ID", "GOOGLE_CLIENT_SECRET")
    real.settings["TIMEZONE"] = "UTC"
    real.model.will(call("calendar_create", **DENTIST, last=True))
    code, output, errors = await real.finish("chat", typed="dentist\r\n1\r\n\r\n/tomorrow")
    assert (code, errors) == (0, "")
    assert "[1] Add  [2] Cancel" in output and "Event added" in output and "10:00–11:00  Dentist" in output


async def test_number_that_answers_the_model_does_not_approve_an_older_card(real):
    real.model.will(call("timezone_set", zone="Asia/Tokyo", last=True), say("For how many weeks?"), say("One week."))
    _, output, _ = await real.finish("chat", typed="I am in Tokyo\nonly for a while\n1\n")
    assert "One week." in output and "Time zone set" not in output


async def test_terminal_leaves_a_step_out_and_saves_the_weeks_picture(real):
    real.without("GOOGLE_CLIENT_ID", "GOOGLE_CLIENT_SECRET")
    real.model.will(
        together(*(call("calendar_create", title=title, start_date="2040-01-12", last=True) for title in "AB"))
    )
    code, output, errors = await real.finish("chat", typed="two events\n2\n1\n3\n1\n/week\n")
    assert code == 0 and "You left out 1 step." in output and output.count("Event added") == 1, output + errors
    assert len(list(real.workspace.rglob("*week-*.png"))) == 1
