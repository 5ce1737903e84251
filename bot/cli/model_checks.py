"""Real requests that show whether a model can do its job, for set-up and the doctor."""

import asyncio
import secrets
from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory

from bot.agent import small_model
from bot.agent.budget import listed_price
from bot.agent.models.guarded import WrittenCall
from bot.agent.models.messages import user_text
from bot.agent.models.protocol import HistoryRefused, KeyRefused, Model, ModelNotFound, Prompt, Stop, Usage
from bot.agent.models.spec import ModelSpec
from bot.app import open_app
from bot.connections import adapter_of, model_of, small_model_of
from bot.settings import Settings
from tools.core.errors import Code, Failure
from tools.core.small_model import RequestRefused
from tools.core.text.i18n import ntr, tr
from tools.core.time.clock import SystemClock
from tools.mail.api import checker_trial, model_check

# In tokens: the prompt with the longest conversation, and the longest mail with its answer.
CHAT_CONTEXT = 32_000
SMALL_CONTEXT = 8000
# Each is a token for any model.
_FILLER = ("the", "old", "man", "and", "his", "dog", "sat", "out", "all", "day")
_ERRAND = "Remind me in 20 minutes to call the dentist."

# It says what works, or raises what does not.
Proof = Callable[[], Awaitable[str]]


class Unfit(Failure):
    """The model answers, but not well enough."""


async def chat(settings: Settings) -> str:
    # A task of its own, so that this one does not take on that application's language.
    prompt = await asyncio.create_task(_chat_prompt(settings))
    model = model_of(settings)
    assert model is not None
    if model.spec.is_claude:
        return await _prove(model, [partial(_greets, model, prompt)])
    proofs = [partial(_calls_a_tool, model, prompt), partial(_has_context, settings, model.spec, CHAT_CONTEXT)]
    return await _prove(model, proofs)


async def small(settings: Settings) -> str:
    model = small_model_of(settings)
    assert model is not None
    if model.spec.is_claude:
        return await _prove(model, [partial(_keeps_to_the_schema, model)])
    return await _prove(model, [partial(_seals, model), partial(_has_context, settings, model.spec, SMALL_CONTEXT)])


async def _prove(model: Model, proofs: Sequence[Proof]) -> str:
    """An unfit model goes through every proof, so that the owner learns all of it at once."""
    spec = model.spec
    said = []
    fit = True
    try:
        for proof in proofs:
            try:
                said.append(await proof())
            except Unfit as unfit:
                said.append(unfit.with_advice)
                fit = False
    except Failure as failure:
        failure = _for_the_terminal(failure, spec)
        raise Failure(failure.code, " ".join([*said, failure.message]), advice=failure.advice) from None
    finally:
        await model.close()
    if spec.price is None and listed_price(spec.name) is None:
        setting = f"{spec.setting}_PRICE"
        said.append(tr("It counts as the dearest model until you set {setting}, which may be 0.", setting=setting))
    if not spec.is_claude:
        said.insert(0, tr("{model} answers.", model=spec.name))
    if not fit:
        raise Unfit(Code.INVALID, " ".join(said))
    return " ".join(said)


def _for_the_terminal(failure: Failure, spec: ModelSpec) -> Failure:
    match failure:
        case KeyRefused():
            return Failure(Code.DENIED, tr("The model key was refused, so check {setting}.", setting=spec.key_setting))
        case ModelNotFound():
            sentence = tr(
                "The model was not found, so check {name} and {url}.", name=spec.setting, url=spec.url_setting
            )
            advice = tr("The address usually ends in /v1.") if spec.url else None
            return Failure(Code.NOT_FOUND, sentence, advice=advice)
        case RequestRefused():
            return Failure(failure.code, tr("The provider refuses my request."), advice=failure.advice)
    return failure


async def _chat_prompt(settings: Settings) -> Prompt:
    """As a new workspace has it. The application is wired and never run, so it reaches no service."""
    with TemporaryDirectory() as scratch:
        apart = {"workspace_dir": Path(scratch), "door_port": None, "mcp_port": None, "google_refresh_token": None}
        async with open_app(settings.model_copy(update=apart), SystemClock(), in_terminal=True) as app:
            return await app.prompts.current()


async def _greets(model: Model, prompt: Prompt) -> str:
    """The request that the running program sends, with a short answer: a provider can refuse any part of it."""
    await model.reply(prompt, [user_text("Hi")], Usage(), most_tokens=16)
    return tr("The key works with {model}.", model=prompt.model)


async def _calls_a_tool(model: Model, prompt: Prompt) -> str:
    advice = tr("It cannot be your secretary: choose a stronger model, or turn on tool calling in its server.")
    try:
        reply = await model.reply(prompt, [user_text(_ERRAND)], Usage(), most_tokens=small_model.MOST_TOKENS)
    except WrittenCall:
        raise Unfit(
            Code.INVALID, tr("It wrote its tool call as plain text, which I never run."), advice=advice
        ) from None
    except HistoryRefused as refused:
        raise Unfit(Code.INVALID, tr("My prompt does not fit into its context."), advice=refused.advice) from None
    known = {tool.name for tool in prompt.tools}
    if reply.stop != Stop.CALLS_TOOLS or not any(call.name in known for call in reply.message.calls):
        raise Unfit(Code.INVALID, tr("Asked for a reminder, it called no tool."), advice=advice)
    return tr("It calls a tool under my whole prompt.")


async def _has_context(settings: Settings, spec: ModelSpec, needed: int) -> str:
    """Ollama cuts the start off a long request, and says nothing. Its count shows that, or else the lost word does."""
    # The rest is for the answer and for the server's own markup.
    size = int(min(spec.context or needed, needed) * 0.9)
    word = f"plum{secrets.randbelow(9000) + 1000}"
    filler = " ".join(islice(cycle(_FILLER), size))
    question = user_text(f"The word is {word}.\n\n{filler}\n\nWhat is the word? Answer with it alone.")
    advice = tr(
        "Give it {needed} or more (OLLAMA_CONTEXT_LENGTH for Ollama, -c for llama.cpp), "
        "or set {setting} to what it has.",
        needed=needed,
        setting=f"{spec.setting}_CONTEXT",
    )
    usage = Usage()
    # Unguarded, since this request is known to be smaller than its bytes suggest.
    adapter = adapter_of(settings, spec)
    try:
        reply = await adapter.reply(Prompt(model=spec.name), [question], usage, most_tokens=100)
    except HistoryRefused:
        raise Unfit(Code.INVALID, tr("Its context refuses {size} tokens.", size=size), advice=advice) from None
    finally:
        await adapter.close()
    counted = 0 if usage.estimated else usage.input + usage.cache_read + usage.cache_written
    if counted < size and word not in reply.message.text.lower():
        raise Unfit(Code.INVALID, tr("Its context lost the start of {size} tokens.", size=size), advice=advice)
    return tr("Its context holds {size} tokens.", size=size)


async def _keeps_to_the_schema(model: Model) -> str:
    if await model_check.seals(partial(small_model.answer, model, Usage()), checker_trial.ORDINARY) is None:
        raise Unfit(Code.INVALID, checker_trial.not_to_schema())
    return tr("The key works with {model}.", model=model.spec.name)


async def _seals(model: Model) -> str:
    trial = await checker_trial.run(partial(model_check.seals, partial(small_model.answer, model, Usage())))
    if trial.fault:
        raise Unfit(Code.INVALID, trial.fault, advice=tr("Choose a stronger SMALL_MODEL."))
    return ntr(
        "It keeps to the schema, and sealed {n} sample login mail.",
        "It keeps to the schema, and sealed all {n} sample login mails.",
        len(checker_trial.LOGINS),
    )
