"""What the agent relies on, of every model adapter."""

import asyncio
import base64
import json
from contextlib import asynccontextmanager

import pytest

from bot.agent.models.guarded import WrittenCall
from bot.agent.models.messages import Media, ModelMessage, ToolResult, user_text
from bot.agent.models.protocol import BrokeOff, HistoryRefused, KeyRefused, ModelNotFound, Prompt, Stop, ToolSpec, Usage
from bot.connections import model_of
from bot.settings import load_settings
from tests.bot.capture.samples import pdf, picture
from tests.fakes import anthropic, openai
from tests.fakes.anthropic import call, say, together
from tools.core.errors import Code, Failure
from tools.mail.api import model_check

TOOL = ToolSpec(name="note_add", description="Adds a note.", input_schema={"type": "object", "properties": {}})
PROMPT = Prompt(model=openai.NAME, system="Be brief.", tools=(TOOL,))
HELLO = [user_text("Hello")]
EVERY_HABIT = pytest.mark.parametrize(
    "server", ["anthropic", "llama.cpp", "ollama", "gemini", "deepseek", "bare"], indirect=True
)
ONLY_OPENAI = pytest.mark.parametrize("server", ["llama.cpp"], indirect=True)


@pytest.fixture(params=["anthropic", "llama.cpp"])
async def server(request):
    async with anthropic.FakeAnthropic() if request.param == "anthropic" else openai.FakeOpenAI() as fake:
        fake.like = request.param
        yield fake
    assert not fake.violations


@asynccontextmanager
async def connected(server, **further):
    if server.like == "anthropic":
        settings = {"anthropic_api_key": anthropic.KEY, "anthropic_base_url": server.url}
    else:
        settings = {name.lower(): value for name, value in server.settings().items()}
    model = model_of(load_settings(_env_file=None, **settings | further))
    try:
        yield model
    finally:
        await model.close()


@pytest.fixture
async def model(server):
    async with connected(server) as model:
        yield model


async def test_text_streams_and_its_tokens_are_counted_apart_from_the_cache(server, model):
    server.will(say("Grüße, Zoë.", usage={"input_tokens": 70, "cache_read_input_tokens": 30, "output_tokens": 5}))
    usage, pieces = Usage(), []
    reply = await model.reply(PROMPT, HELLO, usage, on_text=pieces.append)
    assert (reply.stop, reply.message.text, pieces) == (Stop.FINISHED, "Grüße, Zoë.", ["Grüße,", " Zoë."])
    assert usage == Usage(input=70, cache_read=30, output=5)


@EVERY_HABIT
async def test_calls_come_whole_and_go_back_with_their_results_after_being_stored(server, model):
    server.will(together(call("note_add", text='"tea"\n☕'), call("note_add")), say("Done."))
    usage = Usage()
    reply = await model.reply(PROMPT, HELLO, usage)
    assert reply.stop == Stop.CALLS_TOOLS and usage.input and usage.output
    assert [(each.name, each.arguments) for each in reply.message.calls] == [
        ("note_add", {"text": '"tea"\n☕'}),
        ("note_add", {}),
    ]
    stored = ModelMessage.model_validate(json.loads(json.dumps(reply.message.model_dump())))
    results = ModelMessage(role="user", content=[ToolResult(call_id=each.id, content="{}") for each in stored.calls])
    history = [*HELLO, stored, results, user_text("And"), user_text("hurry")]
    assert (await model.reply(PROMPT, history, Usage())).message.text == "Done."


@EVERY_HABIT
async def test_schema_reaches_the_server(server, model):
    prompt = Prompt(model=openai.NAME, system="Sort it.", answer_schema=model_check.SCHEMA)
    reply = await model.reply(prompt, HELLO, Usage())
    assert json.loads(reply.message.text)["sealed"] is False and "needs_reply" in str(server.small_requests)


@pytest.mark.parametrize(("stop", "meant"), [("max_tokens", Stop.CUT_OFF), ("refusal", Stop.REFUSED)])
async def test_call_of_an_unfinished_answer_is_not_to_be_run(server, model, stop, meant):
    server.will(together(call("note_add"), stop=stop))
    assert (await model.reply(PROMPT, HELLO, Usage())).stop == meant


@pytest.mark.parametrize("breaks", ["error", "early"])
async def test_broken_answer_is_paid_for_and_not_repeated(server, model, breaks):
    server.will(say("Half of it", breaks=breaks))
    usage = Usage()
    with pytest.raises(BrokeOff):
        await model.reply(PROMPT, HELLO, usage)
    assert usage.input and usage.output and len(server.log) == 1


async def test_silence_ends_at_the_models_own_time_out(server):
    server.will(say("Half of it", pause=asyncio.Event()))
    async with connected(server, model_timeout="0.3") as model:
        with pytest.raises(Failure) as raised:
            await asyncio.wait_for(model.reply(PROMPT, HELLO, Usage()), 30)
    assert raised.value.retryable


@pytest.mark.parametrize(
    ("status", "message", "kind", "code"),
    [
        (401, "No.", KeyRefused, Code.DENIED),
        (402, "No.", Failure, Code.BLOCKED),
        (404, "No.", ModelNotFound, Code.NOT_FOUND),
        (307, "No.", ModelNotFound, Code.NOT_FOUND),
        (400, "The context is too long.", HistoryRefused, Code.INVALID),
        (429, "Slow down.", Failure, Code.UNAVAILABLE),
        (503, "Loading model", Failure, Code.UNAVAILABLE),
    ],
)
async def test_errors_become_ours_after_one_request(server, model, status, message, kind, code):
    server.error(status, "error", message, headers={"retry-after": "7", "location": f"{server.url}/elsewhere"})
    with pytest.raises(kind) as raised:
        await model.reply(PROMPT, HELLO, Usage())
    assert raised.value.code == code and len(server.log) == 1
    assert raised.value.retry_after == (7 if code == Code.UNAVAILABLE else None)


async def test_dropped_connection_is_an_outage_that_costs_nothing(server, model):
    server.fail("POST")
    usage = Usage()
    with pytest.raises(Failure, match="cannot be reached") as raised:
        await model.reply(PROMPT, HELLO, usage)
    assert raised.value.retryable and usage == Usage()


async def test_files_arrive_whole_and_only_if_the_model_takes_them(server):
    files = [("image/jpeg", picture()), ("application/pdf", pdf("Bill"))]
    parts = [Media(media_type=kind, base64=base64.b64encode(content).decode()) for kind, content in files]
    messages = [ModelMessage(role="user", content=parts)]
    server.takes_files = True
    server.will(say("Seen."))
    async with connected(server, model_takes="Pictures and PDFs") as model:
        await model.reply(PROMPT, messages, Usage())
    assert (anthropic if server.like == "anthropic" else openai).media(server.requests[0]) == files
    async with connected(server, model_takes="pictures") as model:
        with pytest.raises(HistoryRefused):
            await model.reply(PROMPT, messages, Usage())


async def test_what_does_not_fit_the_context_is_not_sent(server):
    async with connected(server, model_context="4k") as model:
        with pytest.raises(HistoryRefused, match="MODEL_CONTEXT"):
            await model.reply(PROMPT, [user_text("word " * 4000)], Usage())
    assert not server.log


async def test_call_written_as_text_is_neither_an_answer_nor_a_draft(server, model):
    server.will(say('On it. {"name": "note_add", "arguments": {}}'))
    pieces = []
    with pytest.raises(WrittenCall):
        await model.reply(PROMPT, HELLO, Usage(), on_text=pieces.append)
    assert pieces == ["On it. "]


@ONLY_OPENAI
@pytest.mark.parametrize("arguments", ['{"text": "te', "[1]"])
async def test_call_with_broken_arguments_is_asked_for_again(server, model, arguments):
    server.will(anthropic.Step(calls=[("note_add", arguments)]))
    assert (await model.reply(PROMPT, HELLO, Usage())).stop == Stop.MALFORMED


@ONLY_OPENAI
async def test_thinking_in_the_text_and_padding_after_json_are_dropped(server, model):
    server.judge = lambda text: say('<think>Hm.</think>\n{"sealed": true}\n\n\n ', stop="max_tokens")
    reply = await model.reply(Prompt(model=openai.NAME, answer_schema=model_check.SCHEMA), HELLO, Usage())
    assert (reply.stop, reply.message.text) == (Stop.FINISHED, '{"sealed": true}')


@ONLY_OPENAI
async def test_local_server_gets_no_other_accounts_key_and_no_proxy(server, monkeypatch):
    server.key = None
    server.will(say("Hi."))
    async with openai.FakeOpenAI() as proxy:
        for name, value in (("OPENAI_API_KEY", "dummy"), ("OPENAI_ORG_ID", "dummy"), ("HTTP_PROXY", proxy.url)):
            monkeypatch.setenv(name, value)
        async with connected(server, model_key=None) as model:
            assert (await model.reply(PROMPT, HELLO, Usage())).message.text == "Hi." and not proxy.log
