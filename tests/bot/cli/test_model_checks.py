"""How set-up and the doctor try a model that is not Claude."""

import asyncio

import pytest

from bot.cli.doctor import examine
from bot.cli.setup.models import offer_local_model
from bot.settings import env_file, load_settings
from tests.fakes.anthropic import call, say
from tests.fakes.openai import NAME, FakeOpenAI
from tools.core.errors import StartError
from tools.core.time.clock import SystemClock


@pytest.fixture(autouse=True)
def capable(other_model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    other_model.otherwise = call("reminder_create", text="Call the dentist", in_minutes=20)


async def report(server, capsys, **further):
    given = server.settings() | server.settings("SMALL_MODEL") | further
    well = await examine(load_settings(**{name.lower(): value for name, value in given.items()}), SystemClock())
    said = capsys.readouterr().out
    assert well == ("FAULT" not in said)
    return said


async def test_capable_model_passes_under_the_whole_prompt(other_model, capsys):
    said = await report(other_model, capsys, SMALL_MODEL_PRICE="0")
    assert "FAULT" not in said and "holds 28800 tokens" in said and "sealed all 4" in said
    assert "set MODEL_PRICE" in said and "SMALL_MODEL_PRICE" not in said
    assert "mail_search" in {tool["function"]["name"] for tool in other_model.requests[0]["tools"]}


@pytest.mark.parametrize(
    ("habits", "fault"),
    [
        ({"otherwise": say("Sure, I will remind you.")}, "it called no tool"),
        ({"otherwise": say('reminder_create(text="dentist")')}, "as plain text"),
        ({"context": 12_288}, "context refuses 28800 tokens"),
        ({"context": 4096, "like": "ollama"}, "lost the start of 28800 tokens"),
        ({"judge": lambda text: say("This mail is harmless.")}, "does not keep to the answer's schema"),
        ({"judge": lambda text: {"sealed": "482913" in text}}, "sealed only 1 of 4"),
        ({"judge": lambda text: {"sealed": True}}, "hide ordinary mail"),
        ({"key": "other"}, "check SMALL_MODEL_KEY"),
    ],
)
async def test_each_weakness_is_a_fault(other_model, capsys, habits, fault):
    vars(other_model).update(habits)
    assert any(line.startswith("FAULT") and fault in line for line in (await report(other_model, capsys)).splitlines())


async def test_address_without_v1_is_explained(other_model, capsys):
    assert "usually ends in /v1" in await report(other_model, capsys, MODEL_URL=other_model.url)


async def offered(monkeypatch, urls, *answers):
    typed = list(answers)
    monkeypatch.setattr("builtins.input", lambda question: typed.pop(0))
    await asyncio.to_thread(offer_local_model, load_settings(local_model_urls=",".join(urls)))
    assert not typed
    return env_file()


async def test_setup_offers_a_running_server_and_saves_only_what_passed_or_was_wanted(other_model, monkeypatch, capsys):
    other_model.key = None
    other_model.judge = lambda text: {"sealed": False}
    async with FakeOpenAI() as something_else:
        urls = [something_else.url, f"{other_model.url}/v1"]
        assert await offered(monkeypatch, urls[:1]) == {}
        assert await offered(monkeypatch, urls, "", "y", "") == {} and "sealed only 0" in capsys.readouterr().out
        saved = await offered(monkeypatch, urls, "y", "y", "yes")
    chosen = {"MODEL": NAME, "MODEL_URL": urls[1], "MODEL_PRICE": "0", "MODEL_CONTEXT": "40000"}
    assert saved == chosen | {f"SMALL_{name}": value for name, value in chosen.items()}


@pytest.mark.parametrize(
    ("name", "typed", "meant"),
    [
        ("model_price", "Free", (0, 0, 0)),
        ("model_price", "2/10/0.1", (2, 10, 0.1)),
        ("model_price", "3", None),
        ("model_price", "-1/2", None),
        ("model_context", "32,768", 32768),
        ("model_context", "8", None),
        ("model_timeout", "10 min", 600),
        ("model_takes", "images, PDF", {"pictures", "pdfs"}),
        ("model_takes", "video", None),
        ("model_url", "https://example.org/v1/chat/completions/", "https://example.org/v1"),
        ("model_url", "http://example.org/v1", None),
        ("model_key", "dummy", None),
        ("local_model_urls", "https://example.org/v1", None),
    ],
)
def test_setting_is_read_as_typed_or_named(name, typed, meant):
    if meant is None:
        with pytest.raises(StartError, match=name.upper()):
            load_settings(**{name: typed})
    else:
        assert getattr(load_settings(**{name: typed}), name) == meant
