"""Set-up's offers of what has to be installed first: voice notes, and search by meaning."""

import asyncio
import importlib
import subprocess
import sys

from bot.capture import speech
from bot.cli.setup.questions import agrees, section
from bot.settings import child_environment, save
from tools.core.errors import Failure
from tools.core.meaning import embedder
from tools.core.text.i18n import tr

VOICE_EXTRA = "faster-whisper>=1.2,<2"
MEANING_EXTRA = ("huggingface-hub", "numpy>=2", "safetensors", "tokenizers>=0.21,<1")


def offer_voice(model: str) -> None:
    section(tr("Voice notes are transcribed on this machine, with a library and a model that take about 1 GB."))
    # Translators: a library and a model.
    if not agrees(tr("Install them?")):
        return
    print(tr("Installing faster-whisper ..."), flush=True)
    if not _install("voice", VOICE_EXTRA):
        return
    print(tr("Fetching the speech model “{model}” ...", model=model), flush=True)
    try:
        asyncio.run(speech.Speech(model, child_environment()).load())
    except Failure as failure:
        print(failure.message, tr("I will try again at the first voice note."))
    else:
        print(tr("Voice notes are ready."))


def offer_meaning(model: str) -> None:
    section(tr("Search by meaning finds “Boiler repair” for “broken heating”, in other languages too."))
    print(tr("It runs on this machine, with libraries and a model that take about 600 MB."))
    # Translators: search by meaning.
    if not agrees(tr("Add it?")):
        return
    if not (embedder.is_installed() or _install("meaning", *MEANING_EXTRA)):
        return
    print(tr("Fetching the model “{model}” ...", model=model), flush=True)
    try:
        asyncio.run(embedder.Embedder(model, child_environment()).load())
    except Failure as failure:
        print(failure.message, tr("Run “secretary setup” to try again."))
    else:
        save({"EMBEDDING_MODEL": model})
        print(tr("Search by meaning is ready."))


def _install(extra: str, *requirements: str) -> bool:
    if subprocess.run([sys.executable, "-m", "pip", "install", "--quiet", *requirements], check=False).returncode:
        example = f"uv tool install '.[{extra}]'"
        print(
            tr(
                "That did not work. Install the secretary again with its {extra} extra, as in: {example}",
                extra=extra,
                example=example,
            )
        )
        return False
    importlib.invalidate_caches()
    return True
