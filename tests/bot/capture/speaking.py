"""A speech library and a model for the real transcriber program, so that no test needs the real ones."""

import json
import shutil
import subprocess
from pathlib import Path

from tests.world import until


class SpeechModel:
    def __init__(self, folder):
        self.folder = folder / "speech"
        self.folder.mkdir()
        shutil.copy(Path(__file__).with_name("speech_library.py"), self.folder / "faster_whisper.py")

    def hold(self):
        (self.folder / "hold").touch()

    def release(self):
        (self.folder / "hold").unlink()

    async def child(self):
        started = self.folder / "started"
        return json.loads(await until(lambda: started.exists() and started.read_text()))


def has_ended(child):
    """An orphan that nobody has reaped yet counts as ended."""
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(child["pid"])], capture_output=True, text=True).stdout
    return state.strip()[:1] in ("", "Z")
