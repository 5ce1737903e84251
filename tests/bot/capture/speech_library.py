"""Stands in for faster-whisper in the transcriber's process. Its recordings are their own words, as UTF-8."""

import json
import os
import time
from pathlib import Path
from types import SimpleNamespace


def decode_audio(file, sampling_rate):
    return file.read().decode()


class WhisperModel:
    def __init__(self, name, **options):
        self._folder = Path(name)
        (self._folder / "started").write_text(json.dumps({"pid": os.getpid(), "environment": dict(os.environ)}))

    def transcribe(self, words, **options):
        (self._folder / "options").write_text(json.dumps(options))
        while (self._folder / "hold").exists():
            time.sleep(0.01)
        return [SimpleNamespace(text=f" {words}")], None
