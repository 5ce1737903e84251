"""Files and voice notes in the real program, through `kill -9`."""

import asyncio

from tests.bot.capture.samples import picture
from tests.bot.capture.speaking import SpeechModel, has_ended
from tests.fakes.anthropic import media, say
from tests.world import until


async def test_killed_while_transcribing_or_downloading_it_loses_nothing_and_leaves_no_child(real):
    speech = SpeechModel(real.folder)
    real.settings |= {"PYTHONPATH": str(speech.folder), "WHISPER_MODEL": str(speech.folder)}
    speech.hold()
    real.telegram.voice(b"what is this?")
    real.telegram.photo(picture())
    await real.start()
    child = await speech.child()
    assert child["environment"].keys() & real.settings.keys() == {"PYTHONPATH"}
    await real.stop()
    await until(lambda: has_ended(child))

    speech.release()
    real.telegram.fail("/file/", hold=(at_once := asyncio.Event()))
    at_once.set()
    download = real.telegram.fail("/file/", hold=asyncio.Event())
    await real.start()
    await real.hear("what is this?")
    await download.reached.wait()
    await until(lambda: not real.sql("SELECT 1 FROM outbox WHERE state = 'waiting'"))
    await real.stop()

    real.model.will(say("A red square."))
    await real.start()
    await real.hear("A red square.")
    assert media(real.model.requests[0]) == [("image/jpeg", picture())] and "what is this?" in real.model.heard
    assert len(real.chat) == 2
