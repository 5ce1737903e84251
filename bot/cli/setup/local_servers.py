"""Finding the models that a server on this machine offers."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass

import httpx
from pydantic import BaseModel

PATIENCE = 2


@dataclass(frozen=True)
class LocalModel:
    url: str
    name: str
    # In tokens, if the server says.
    context: int | None


class _Meta(BaseModel):
    n_ctx: int | None = None


class _Listed(BaseModel):
    id: str
    # The context, as llama.cpp and as vLLM give it.
    meta: _Meta | None = None
    max_model_len: int | None = None


class _Listing(BaseModel):
    data: list[_Listed]


async def local_models(urls: Sequence[str]) -> list[LocalModel]:
    async with httpx.AsyncClient(trust_env=False) as client:
        found = await asyncio.gather(*(_models_at(client, url) for url in urls))
    return [model for models in found for model in models]


async def _models_at(client: httpx.AsyncClient, url: str) -> list[LocalModel]:
    try:
        response = await asyncio.wait_for(client.get(f"{url}/models"), PATIENCE)
        listing = _Listing.model_validate_json(response.content)
    except (httpx.HTTPError, TimeoutError, ValueError):
        return []  # Nothing listens there, or something else does.
    return [
        LocalModel(url, each.id, each.meta.n_ctx if each.meta else each.max_model_len)
        for each in listing.data
        # Ollama also lists models that cannot chat, and ones that it passes on to its makers' machines.
        if each.id.isprintable() and "embed" not in each.id.lower() and not each.id.endswith("cloud")
    ]
