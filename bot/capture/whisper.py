"""The transcriber, a program of its own: `whisper.py MODEL [BYTES]`, with the sound on stdin and the words on stdout.

Without BYTES it only loads the model. It ends as soon as its stdin is closed, which is how it dies with the bot.
"""

import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from enum import IntEnum
from io import BytesIO
from pathlib import Path
from typing import Any

MOST_SECONDS = 1800
RATE = 16_000
# Whisper hears this many seconds at a time.
WINDOW = 30


class Exit(IntEnum):
    FAILED = 1
    NO_MODEL = 3
    NO_SOUND = 4
    TOO_LONG = 5


def main(name: str, size: str | None = None) -> None:
    sound = sys.stdin.buffer.read(int(size or 0))
    threading.Thread(target=_end_with_parent, daemon=True).start()
    os.nice(10)
    with _or_exit(Exit.NO_MODEL):
        from faster_whisper import WhisperModel, decode_audio

        model = _load(WhisperModel, str(Path(name).expanduser()))
    if size is None:
        return
    with _or_exit(Exit.NO_SOUND):
        samples = decode_audio(BytesIO(sound), sampling_rate=RATE)
    if len(samples) > MOST_SECONDS * RATE:
        sys.exit(Exit.TOO_LONG)
    with _or_exit(Exit.FAILED):
        # `multilingual` finds the language while transcribing and overrides the one given, which saves a pass of its
        # own over the sound. A longer note needs that pass, since its last window may be too short to judge.
        in_one_pass = {"language": "en", "multilingual": True} if len(samples) <= WINDOW * RATE else {}
        # Without the filter, Whisper makes up words for silence and noise.
        segments, _ = model.transcribe(samples, vad_filter=True, condition_on_previous_text=False, **in_one_pass)
        sys.stdout.buffer.write("".join(segment.text for segment in segments).encode())


def _load(model_class: type, name: str) -> Any:
    """The hub is asked only for a model that is not here yet, and so learns nothing of when notes are spoken."""
    with suppress(OSError, RuntimeError):
        return model_class(name, device="cpu", compute_type="int8", local_files_only=True)
    return model_class(name, device="cpu", compute_type="int8")


@contextmanager
def _or_exit(code: Exit) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        print(f"{type(error).__name__}: {error}")
        sys.exit(code)


def _end_with_parent() -> None:
    os.read(sys.stdin.fileno(), 1)
    os._exit(Exit.FAILED)


if __name__ == "__main__":
    main(*sys.argv[1:])
