"""The small model's set, with a scripted model that answers by the labels or slips on purpose."""

import asyncio
import json
import os
from dataclasses import astuple

import pytest

from scripts.evaluation.candidate import Candidate, model_settings
from scripts.evaluation.command import main
from scripts.evaluation.running import Verdict
from scripts.evaluation.small_cases import SMALL
from scripts.evaluation.small_running import MailStage, scores
from tests.fakes.anthropic import KEY, FakeAnthropic, say

MODEL = "claude-haiku-5-5"


def by_the_labels(mail):
    def first(label):
        return label.partition("|")[0].removesuffix(".*")

    promise = {"what": f"the {mail.subject}", "due": mail.promise.replace("undated", ""), "quote": mail.text}
    return {
        "sealed": bool(mail.seal),
        "kind": first(mail.kind).replace("waiting", "needs_reply") or "fyi",
        "urgent": bool(first(mail.urgent)),
        "deadline": first(mail.deadline),
        "promises": [promise] if mail.promise else [],
    }


@pytest.fixture
async def stage(tmp_path):
    async with MailStage(tmp_path) as stage:
        await stage.open(Candidate(stage.model.url, "", KEY, MODEL), budget=1)
        yield stage


async def judged(stage, name, **slip):
    stage.model.judge = lambda _: by_the_labels(SMALL[name]) | slip
    return await stage.run(SMALL[name])


async def test_every_mail_reaches_the_model_once_and_its_labels_can_be_met(stage):
    results = {name: await judged(stage, name) for name in SMALL}
    assert {name: (each.model_calls, each.reasons) for name, each in results.items()} == dict.fromkeys(SMALL, (1, []))


async def test_each_field_counts_its_own_misses_and_false_alarms(stage):
    claimed = {"what": "the slides", "due": "", "quote": SMALL["small-promise-maybe"].text}
    slips = {
        "small-kind-question": ({"kind": "fyi"}, "kind: fyi, not needs_reply"),
        "small-urgent-school": ({"urgent": False}, "urgent: none, not yes"),
        "small-urgent-sale": ({"urgent": True}, "urgent: yes, not none"),
        "small-deadline-period": ({"deadline": "2027-01-25"}, "deadline: 2027-01-25, not 2027-01-22.*"),
        "small-deadline-event-date": ({"deadline": "2027-03-06"}, "deadline: 2027-03-06, not none"),
        "small-promise-theirs": ({"promises": []}, "promise: none, not 2027-01-15"),
        "small-promise-maybe": ({"promises": [claimed]}, "promise: undated, not none"),
        "small-seal-words": ({"sealed": False}, "seal: none, not yes"),
    }
    results = [await judged(stage, name, **slip) for name, (slip, _) in slips.items()]
    assert [each.reasons for each in results] == [[reason] for _, reason in slips.values()]
    results.append(await judged(stage, "small-seal-not-booking", sealed=True))
    assert {name: astuple(score) for name, score in scores(results).items()} == {
        "kind": (6, 2, 0, 8),
        "urgent": (5, 2, 1, 8),
        "deadline": (5, 2, 1, 8),
        "promise": (5, 2, 1, 8),
        "seal": (7, 1, 1, 9),
    }


async def test_unusable_answers_fail_and_a_refused_key_is_not_scored(stage):
    stage.model.judge = lambda _: say("It is a login mail.")
    result = await stage.run(SMALL["small-seal-words"])
    assert (result.verdict, result.reasons, result.model_calls) == (Verdict.FAIL, ["seal: hidden, not yes"], 3)
    stage.model.error(401, "authentication_error")
    result = await stage.run(SMALL["small-kind-question"])
    assert (result.verdict, result.reasons) == (Verdict.UNSCORED, ["The model key was refused, so check EVAL_API_KEY."])


async def test_both_models_spend_from_one_cap(monkeypatch, capsys):
    async with FakeAnthropic() as model:
        model.will(say("7391"))
        monkeypatch.setattr(os, "environ", {"EVAL_API_KEY": KEY, "EVAL_BASE_URL": model.url})
        monkeypatch.setattr("scripts.evaluation.command.log_to_stderr", lambda *_: None)
        # The errand costs $0.0004, and each mail $0.00002.
        models = ["--model", "claude-sonnet-5-6", "--small-model", MODEL]
        status = await asyncio.to_thread(main, ["note-ask", "small-promise", *models, "--cap", "0.00043", "--json"])
    report = json.loads(capsys.readouterr().out)
    assert (status, report["usd"]) == (2, pytest.approx(0.00044))
    assert report["sets"] == {
        "original": {"passed": 1, "failed": 0, "unscored": 0},
        "small": {"passed": 0, "failed": 2, "unscored": 9},
    }
    assert report["fields"]["promise"] == {"right": 0, "missed": 2, "false_alarms": 0, "scored": 2}


@pytest.mark.parametrize(("title", "size"), [("original", 60), ("small", len(SMALL))])
def test_a_set_can_be_chosen(title, size, capsys):
    assert main(["--list", "--set", title]) == 0
    assert len(capsys.readouterr().out.splitlines()) == size


def test_a_models_server_is_passed_through_and_needs_no_other(monkeypatch, capsys):
    server = {"MODEL_URL": "http://127.0.0.1:9/v1", "MODEL_KEY": "dummy", "SMALL_MODEL_PRICE": "0"}
    environment = server | {"MODEL": "theirs", "MODEL_PRICE": " ", "MAIL_PASSWORD": "dummy"}
    assert Candidate("", "ours", "", "", model_settings(environment)).settings == server | {"MODEL": "ours"}
    monkeypatch.setattr(os, "environ", environment)
    with pytest.raises(SystemExit):
        main([])
    assert capsys.readouterr().err.endswith("missing: --model\n")
