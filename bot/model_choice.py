"""Which model chats and which checks mail, with what the settings leave unsaid filled in."""

from dataclasses import replace

from pydantic import SecretStr

from bot.agent.models.spec import BYTES_A_TOKEN, USUAL_SILENCE, ModelSpec, Price
from bot.capture.content import Takes
from bot.settings import Settings, host_of, is_loopback

LOCAL_CONTEXT = 32_000
HOSTED_CONTEXT = 128_000
# A processor needs minutes for the prompt, and a hosted model may think without a sign.
LOCAL_SILENCE = 600.0
HOSTED_SILENCE = 120.0
# In tokens: the prompt, a few messages and the answer.
BESIDE_A_FILE = 9000
LEAST_FOR_A_FILE = 1000


def chat_spec(settings: Settings) -> ModelSpec | None:
    spec = _on_server("MODEL", settings.model, settings.model_url, settings.model_key, settings)
    if spec is None:
        return None
    if (kinds := settings.model_takes) is not None:
        spec = replace(spec, pictures="pictures" in kinds, pdfs="pdfs" in kinds)
    return _as_set(spec, settings.model_price, settings.model_context, settings.model_timeout)


def small_spec(settings: Settings) -> ModelSpec | None:
    """With neither a server of its own nor Anthropic's key, it is on the chat model's server."""
    spec = _on_server("SMALL_MODEL", settings.small_model, settings.small_model_url, settings.small_model_key, settings)
    if spec is None and (chat := chat_spec(settings)):
        spec = replace(chat, setting="SMALL_MODEL")
        if "small_model" in settings.model_fields_set and settings.small_model != chat.name:
            spec = replace(spec, name=settings.small_model, price=None)
    if spec is None:
        return None
    return _as_set(spec, settings.small_model_price, settings.small_model_context, settings.small_model_timeout)


def room_for_files(settings: Settings) -> Takes:
    spec = chat_spec(settings)
    if spec is None:
        return Takes()
    if spec.context is None:
        return Takes(spec.pictures, spec.pdfs)
    tokens = max(spec.context - BESIDE_A_FILE, LEAST_FOR_A_FILE)
    return Takes(spec.pictures, spec.pdfs, int(tokens * BYTES_A_TOKEN))


def _on_server(setting: str, name: str, url: str | None, key: SecretStr | None, settings: Settings) -> ModelSpec | None:
    if url:
        is_local = is_loopback(host_of(url))
        return ModelSpec(
            name=name,
            setting=setting,
            server_setting=setting,
            url=url,
            key=key.get_secret_value() if key else None,
            is_local=is_local,
            context=LOCAL_CONTEXT if is_local else HOSTED_CONTEXT,
            silence=LOCAL_SILENCE if is_local else HOSTED_SILENCE,
            pictures=False,
            pdfs=False,
        )
    if settings.anthropic_api_key is None:
        return None
    spec = ModelSpec(name, setting, key=settings.anthropic_api_key.get_secret_value(), silence=USUAL_SILENCE)
    # Local servers that speak Anthropic's API drop a PDF, and say nothing.
    return replace(spec, pdfs=spec.is_claude)


def _as_set(
    spec: ModelSpec, price: tuple[float, float, float] | None, context: int | None, silence: float | None
) -> ModelSpec:
    return replace(
        spec,
        price=Price(*price) if price else spec.price,
        context=context or spec.context,
        silence=silence or spec.silence,
    )
