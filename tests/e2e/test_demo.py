"""`scripts/demo`, as someone who has just cloned the project runs it."""

import sys
from pathlib import Path

from tests.fakes.anthropic import Step
from tests.world import Process

DEMO = (sys.executable, "-m", "scripts.demonstration.tour")


async def demo(folder, typed, *kept):
    async with Process(folder) as run:
        run.command = DEMO
        run.settings = {name: run.settings[name] for name in kept} | {"PYTHONPATH": str(Path(__file__).parents[2])}
        # A real account's settings. Nothing listens there, so using them would be reported.
        (folder / ".env").write_text("CALDAV_URL=https://127.0.0.1:1/\nCALDAV_USERNAME=me\nCALDAV_PASSWORD=dummy\n")
        run.settings |= {"CALENDAR_FEEDS": "https://127.0.0.1:1/private.ics"}
        run.model.will(Step("Answer Ann first."))
        code, output, errors = await run.finish(typed=typed)
        assert (code, errors) == (0, "")
        assert [path.name for path in folder.iterdir()] == [".env"]
        return output


async def test_with_no_account_and_no_key_it_shows_the_brief_the_inbox_and_a_card(tmp_path):
    output = await demo(tmp_path, "1\n/accounts\n")
    assert output.startswith("This is a demo.")
    places = [output.index(words) for words in ("Waiting for you", "Inbox: 2 need", "[1] Send", "🧾 Sent to Marta")]
    assert places == sorted(places)
    assert "482913" not in output and "127.0.0.1" not in output and "⚠️ I " not in output


async def test_it_uses_a_model_that_is_set(tmp_path):
    output = await demo(tmp_path, "What first?\n", "ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL")
    assert "It uses the model that you have set" in output and "Answer Ann first." in output
