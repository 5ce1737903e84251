"""Transcribing in a child process, so that the speech model takes memory only while it is needed."""

import asyncio
import logging
import sys
from collections.abc import Mapping
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

from bot.capture import whisper
from bot.capture.whisper import MOST_SECONDS, Exit
from tools.core.errors import Code, Failure, invalid
from tools.core.text.i18n import ntr, tr

log = logging.getLogger(__name__)

# The time limit: for fetching and loading the model, and for each second of sound.
TO_LOAD = 600.0
PER_SECOND = 3.0


def is_installed() -> bool:
    return find_spec("faster_whisper") is not None


class Speech:
    def __init__(self, model: str, environment: Mapping[str, str]) -> None:
        """`environment` is all that the child gets."""
        self._model = model
        self._environment = environment

    def check(self, seconds: int) -> None:
        """Refuse what can be known to fail before the download."""
        if not is_installed():
            raise invalid(tr("Voice notes are not set up, so type it, or run “secretary setup” to add them."))
        if seconds > MOST_SECONDS:
            raise _failure(Exit.TOO_LONG)

    async def load(self) -> None:
        """Fetch the model ahead of the first voice note, however long that takes."""
        await self._run(None)

    async def transcribe(self, sound: bytes, seconds: int) -> str:
        """`seconds` is 0 if the length is not known."""
        try:
            async with asyncio.timeout(TO_LOAD + PER_SECOND * (seconds or MOST_SECONDS)):
                words = await self._run(sound)
        except TimeoutError:
            sentence = tr("The transcription took too long; a smaller WHISPER_MODEL is faster.")
            raise Failure(Code.TIMEOUT, sentence) from None
        if not words:
            raise invalid(tr("I heard no words in that, so say it again or type it."))
        return words

    async def _run(self, sound: bytes | None) -> str:
        # By its path and with -P, the child imports nothing from our package or from the working folder.
        command = [sys.executable, "-P", Path(whisper.__file__), self._model]
        pipe = asyncio.subprocess.PIPE
        child = await asyncio.create_subprocess_exec(
            *map(str, command if sound is None else [*command, len(sound)]),
            env=self._environment,
            stdin=pipe,
            stdout=pipe,
            stderr=asyncio.subprocess.DEVNULL,
            # Ctrl-C is for the bot, which then ends the child without taking that for a failure.
            start_new_session=True,
        )
        assert child.stdin is not None and child.stdout is not None
        try:
            # Left open: its end tells the child that we have died.
            child.stdin.write(sound or b"")
            said = (await child.stdout.read()).decode(errors="replace").strip()
            await child.wait()
        finally:
            with suppress(ProcessLookupError):
                child.kill()
            child.stdin.close()
            await child.wait()
        if child.returncode:
            log.warning("The transcriber ended with code %d: %s", child.returncode, said[:300])
            raise _failure(child.returncode)
        return said


def _failure(exit_code: int) -> Failure:
    match exit_code:
        case Exit.NO_SOUND:
            return invalid(tr("I cannot play that recording, so send it again or type it."))
        case Exit.TOO_LONG:
            sentence = ntr(
                "I transcribe up to {n} minute at a time, so send that in shorter parts.",
                "I transcribe up to {n} minutes at a time, so send that in shorter parts.",
                MOST_SECONDS // 60,
            )
            return invalid(sentence)
        case Exit.NO_MODEL:
            sentence = tr("I could not load the speech model, so check WHISPER_MODEL and the connection.")
        case _:
            sentence = tr("The transcription failed, perhaps for lack of memory; the log has its exit code.")
    return Failure(Code.UNAVAILABLE, sentence)
