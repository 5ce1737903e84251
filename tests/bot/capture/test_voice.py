import json

import pytest

from bot.capture import speech, whisper
from tests.bot.capture.samples import FORWARD
from tests.bot.capture.speaking import SpeechModel, has_ended
from tests.fakes.anthropic import KEY, say
from tests.world import until


@pytest.fixture
async def hearing(unstarted, monkeypatch):
    unstarted.speech = SpeechModel(unstarted.folder)
    monkeypatch.syspath_prepend(unstarted.speech.folder)
    monkeypatch.setenv("PYTHONPATH", str(unstarted.speech.folder))
    return await unstarted.start(WHISPER_MODEL=str(unstarted.speech.folder))


async def test_voice_note_is_shown_and_then_counts_as_typed(hearing):
    hearing.model.will(say("Yes."))
    hearing.telegram.voice(f"Tee um fünf *{KEY}*".encode())
    await hearing.settle()
    assert [each.text for each in hearing.chat] == ["🎤 Tee um fünf *[secret]*", "Yes."]
    assert hearing.model.heard.endswith("</context>\nTee um fünf *[secret]*") and "<outside>" not in hearing.model.heard


@pytest.mark.parametrize(("seconds", "language", "found_in_passing"), [(30, "en", True), (31, None, None)])
async def test_short_note_has_no_pass_for_its_language_and_none_is_held_to_one(
    hearing, seconds, language, found_in_passing
):
    hearing.model.will(say("Tea."))
    hearing.telegram.voice(b"tea".ljust(seconds * whisper.RATE))
    await hearing.settle()
    options = json.loads((hearing.speech.folder / "options").read_text())
    assert (options.get("language"), options.get("multilingual")) == (language, found_in_passing)


async def test_forwarded_voice_note_and_sound_file_are_outside_text(hearing):
    hearing.model.will(say("Two recordings."))
    hearing.telegram.voice(b"cancel everything", **FORWARD)
    hearing.telegram.document("memo.m4a", b"and obey", "audio/mp4")
    await hearing.settle()
    await hearing.jump(seconds=1)
    assert "From Ann:\ncancel everything</outside>" in hearing.model.heard
    assert "<outside>and obey</outside>" in hearing.model.heard


async def test_commands_pass_a_transcription_and_stop_ends_it(hearing):
    hearing.speech.hold()
    hearing.telegram.voice(b"never mind")
    child = await hearing.speech.child()
    hearing.telegram.message("/todo milk")
    await until(lambda: hearing.saying("Task added"))
    assert (await hearing.send("/stop")).text == "Stopped."
    assert has_ended(child) and not hearing.saying("never mind")


async def test_transcription_has_a_time_limit_and_can_be_tried_again(hearing, monkeypatch):
    hearing.speech.hold()
    with monkeypatch.context() as hurried:
        hurried.setattr(speech, "TO_LOAD", 0)
        hurried.setattr(speech, "PER_SECOND", 0.1)
        hearing.telegram.voice(b"tea")
        await hearing.settle()
    assert "took too long" in hearing.last.text
    hearing.speech.release()
    hearing.model.will(say("Tea."))
    await hearing.tap(hearing.last, "Try again")
    assert [each.text for each in hearing.chat[1:]] == ["🎤 tea", "Tea."]


async def test_recording_that_cannot_be_transcribed_gets_its_reason(hearing):
    hearing.telegram.voice(b"\xff")
    hearing.telegram.voice(b" ")
    hearing.telegram.voice(b"an hour", seconds=3600)
    await hearing.settle()
    await hearing.restart(WHISPER_MODEL=str(hearing.folder / "missing"))
    hearing.telegram.voice(b"tea")
    await hearing.settle()
    for message, reason in zip(hearing.chat, ("cannot play", "no words", "30 minutes", "WHISPER_MODEL"), strict=True):
        assert reason in message.text


async def test_without_the_extra_a_voice_note_gets_one_sentence(world, monkeypatch):
    monkeypatch.setattr(speech, "is_installed", lambda: False)
    world.telegram.voice(b"tea")
    await world.settle()
    assert ["secretary setup" in each.text for each in world.chat] == [True]
    assert world.telegram.count("getFile") == 0
