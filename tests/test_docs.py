"""The manual names what the code has."""

import re
from pathlib import Path

from bot.settings import setting_names
from tests.fakes.anthropic import say

ROOT = Path(__file__).parents[1]


def read(name):
    return (ROOT / name).read_text(encoding="utf-8")


def test_every_setting_is_in_the_example_and_the_reference():
    names = set(setting_names(2))
    assert set(re.findall(r"(\w+)=", read(".env.example"))) == names
    assert set(re.findall(r"`([A-Z][A-Z0-9_]+)`", read("docs/settings.md"))) == names


async def test_every_command_and_tool_is_documented(world):
    world.model.will(say("Hi."))
    await world.send("hi")
    assert set(re.findall(r"`/(\w+)`", read("docs/usage.md"))) == {each["command"] for each in world.telegram.menu}
    tools = {each["name"] for each in world.model.requests[0]["tools"]}
    assert set(re.findall(r"(?m)^\| `(\w+)`", read("docs/tools.md").partition("## Results")[0])) == tools


def test_security_page_names_real_tests():
    defined = {name for path in ROOT.glob("tests/**/*.py") for name in re.findall(r"def (test_\w+)", read(path))}
    assert set() < set(re.findall(r"`(test_\w+)`", read("docs/security.md"))) <= defined
