"""Set-up's step for the model: one on this machine, or Claude."""

import asyncio
import re

from bot.cli import model_checks
from bot.cli.setup.local_servers import LocalModel, local_models
from bot.cli.setup.questions import Check, Question, agrees, ask, ask_checked, section, tried
from bot.model_choice import chat_spec, small_spec
from bot.settings import Settings, load_settings, save
from tools.core.text.i18n import tr

KEY_PAGE = "https://platform.claude.com/settings/keys"
# In US dollars: the figure of docs/figures.md, rounded.
COST_OF_A_DAY = 0.2


def ask_models() -> None:
    settings = load_settings()
    if not (settings.model_url or settings.small_model_url):
        offer_local_model(settings)
    if chat_spec(load_settings()) is None:
        _ask_key(settings)


def _ask_key(settings: Settings) -> None:
    section(tr("To understand plain words, I need a key for Claude. Make one at {link}", link=KEY_PAGE))
    print(tr("You pay Anthropic for what you use, from credit that you buy there. A chat subscription is separate."))
    print(
        tr(
            "A busy day costs an estimated ${cost:.2f}. I stop at ${cap:.2f} a day, which /settings can change.",
            cost=COST_OF_A_DAY,
            cap=settings.daily_budget_usd,
        )
    )
    print(tr("Without a key, commands and reminders still work. For another provider, see docs/models.md."))
    question = Question("ANTHROPIC_API_KEY", tr("Anthropic API key"), hidden=True, cleaned=_key_in)
    ask_checked([question], model_checks.chat)


def _key_in(pasted: str) -> str:
    if found := re.search(r"sk-ant-[\w-]+", pasted):
        return found[0]
    return pasted


def offer_local_model(settings: Settings) -> None:
    models = asyncio.run(local_models(settings.local_model_urls.split()))
    if not models:
        return
    section(tr("A model server is running on this machine. I count its models as free."))
    for number, model in enumerate(models, 1):
        print(f"  {number}.", tr("{model} at {address}", model=model.name, address=model.url))
    if agrees(tr("Chat with a local model, in place of Claude?")):
        _try_local_model("MODEL", _pick(models), model_checks.chat)
    if settings.mail_triage == "model" and agrees(tr("Have a local model check your mail for login codes?")):
        _try_local_model("SMALL_MODEL", _pick(models), model_checks.small)
    settings = load_settings()
    if settings.model_url and not settings.small_model_url and settings.mail_triage == "model":
        checker = small_spec(settings)
        assert checker is not None
        print(
            tr(
                "Mail is checked by {model} at {server}, unless you set MAIL_TRIAGE=rules.",
                model=checker.name,
                server=checker.url or settings.anthropic_base_url,
            )
        )


def _pick(models: list[LocalModel]) -> LocalModel:
    while len(models) > 1:
        typed = ask(Question("MODEL", tr("The model's number or name [1]"))).rstrip(".") or "1"
        for number, model in enumerate(models, 1):
            if typed in (str(number), model.name):
                return model
        print(tr("That is not in the list."))
    return models[0]


def _try_local_model(setting: str, model: LocalModel, check: Check) -> None:
    answers = {setting: model.name, f"{setting}_URL": model.url, f"{setting}_PRICE": "0"}
    if model.context:
        answers[f"{setting}_CONTEXT"] = str(model.context)
    print(tr("Trying {model}, which can take minutes ...", model=model.name), flush=True)
    failure = tried(check, answers)
    if failure is None or (isinstance(failure, model_checks.Unfit) and agrees(tr("Use this model all the same?"))):
        save(answers)
