"""The command line of scripts/eval: picks the cases, holds the spend cap, and prints the results."""

import argparse
import asyncio
import json
import logging
import math
import os
import sys
import tempfile
from collections.abc import AsyncIterator
from contextlib import aclosing
from dataclasses import asdict
from pathlib import Path

from bot.redaction import Redactor, log_to_stderr
from bot.settings import Settings, load_settings
from scripts.evaluation.candidate import Candidate, dollars, in_our_terms, model_settings
from scripts.evaluation.cases import CASES
from scripts.evaluation.harder_cases import HARDER
from scripts.evaluation.running import Result, Stage, Verdict
from scripts.evaluation.small_cases import SMALL
from scripts.evaluation.small_running import MailResult, MailStage, scores
from tools.core.errors import StartError

SETS = {"original": CASES, "harder": HARDER, "small": SMALL}
ERRANDS = CASES | HARDER
_ROW = "{:<30}{:<10}{:>6}{:>7}{:>8}{:>11}{:>12}{:>9}"
_FIELD_ROW = "{:<12}{:>7}{:>8}{:>14}{:>8}"


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "scripts/eval", description="Score models on errands and on mail. The key is read from EVAL_API_KEY."
    )
    parser.add_argument("cases", nargs="*", metavar="CASE", help="names, or how they begin (default: all)")
    parser.add_argument("--base-url", default=os.environ.get("EVAL_BASE_URL"), help="or EVAL_BASE_URL")
    parser.add_argument("--model", default=os.environ.get("EVAL_MODEL"), help="or EVAL_MODEL")
    parser.add_argument("--small-model", default=os.environ.get("EVAL_SMALL_MODEL"), help="or EVAL_SMALL_MODEL")
    parser.add_argument("--set", action="append", choices=SETS, dest="sets", help="may be given more than once")
    parser.add_argument("--cap", type=float, default=3, metavar="USD", help="stop once this is spent (default: 3)")
    parser.add_argument("--json", action="store_true", help="print JSON, with the table on stderr")
    parser.add_argument("--list", action="store_true", help="print the cases, and ask no model")
    return parser


def _isolate() -> None:
    """No setting of a real secretary's, such as its mailbox, and no variable of the SDK's may reach a case."""
    for name in list(os.environ):
        if name.lower() in Settings.model_fields or name.upper().startswith("ANTHROPIC_"):
            del os.environ[name]
    # A proxy may serve the model, but never the fakes.
    os.environ["no_proxy"] = f"127.0.0.1,{os.environ.get('no_proxy') or os.environ.get('NO_PROXY', '')}"


def _row(name: str, verdict: str, results: list[Result]) -> str:
    calls = [call for each in results for call in each.outcome.calls]
    tokens, output = sum(sum(each.tokens.values()) for each in results), sum(each.tokens["output"] for each in results)
    counts = sum(each.model_calls for each in results), len(calls), sum(call.failed for call in calls)
    return _ROW.format(name, verdict, *counts, tokens - output, output, f"{sum(each.usd for each in results):.4f}")


async def _results(names: list[str], candidate: Candidate, cap: float, folder: Path) -> AsyncIterator[Result]:
    """In the order of `names`, in which the small model's come last. Both models spend from the one cap."""
    left = cap
    if errands := [ERRANDS[name] for name in names if name in ERRANDS]:
        async with Stage(folder / "errands") as stage:
            for case in errands:
                result = await stage.run(case, candidate, max(left, 0))
                left -= result.usd
                yield result
    if mails := [SMALL[name] for name in names if name in SMALL]:
        async with MailStage(folder / "mail") as mail_stage:
            await mail_stage.open(candidate, max(left, 0))
            for mail in mails:
                yield await mail_stage.run(mail)


def _tally(names: list[str], results: dict[str, Result]) -> dict[str, int]:
    verdicts = [results[name].verdict for name in names if name in results]
    passed, failed = verdicts.count(Verdict.PASS), verdicts.count(Verdict.FAIL)
    return {"passed": passed, "failed": failed, "unscored": len(names) - passed - failed}


async def _evaluate(names: list[str], candidate: Candidate, cap: float, as_json: bool, folder: Path) -> int:
    def show(*lines: str) -> None:
        print(*lines, sep="\n", file=sys.stderr if as_json else sys.stdout, flush=True)

    for model in candidate.unpriced:
        show(f"{model} has no known price, so it is counted at the highest.")
    show(_ROW.format("case", "result", "steps", "tools", "failed", "tokens in", "tokens out", "USD"))
    results: dict[str, Result] = {}
    async with aclosing(_results(names, candidate, cap, folder)) as running:
        async for result in running:
            name = names[len(results)]
            results[name] = result
            show(_row(name, result.verdict, [result]), *(f"    {reason}" for reason in result.reasons))
            if result.verdict == Verdict.UNSCORED:
                break
    show(_row("total", "", list(results.values())))
    report = _report(names, results, candidate)
    show(*_summary(report), f"The cap was {dollars(cap)}.")
    if as_json:
        print(json.dumps(report, indent=1))
    if report["unscored"]:
        return 2
    return 1 if report["failed"] else 0


def _report(names: list[str], results: dict[str, Result], candidate: Candidate) -> dict:
    chosen = {title: [name for name in names if name in cases] for title, cases in SETS.items()}
    mails = [each for each in results.values() if isinstance(each, MailResult)]
    return {
        "model": candidate.model,
        "small_model": candidate.small_model,
        **_tally(names, results),
        "usd": sum(each.usd for each in results.values()),
        "sets": {title: _tally(members, results) for title, members in chosen.items() if members},
        "fields": {name: asdict(score) for name, score in scores(mails).items() if score.scored},
        "cases": {name: _as_json(each) for name, each in results.items()},
    }


def _summary(report: dict) -> list[str]:
    lines = []
    if report["fields"]:
        lines.append(_FIELD_ROW.format("field", "right", "missed", "false alarms", "of"))
        lines += (_FIELD_ROW.format(name, *score.values()) for name, score in report["fields"].items())
    for title, tally in report["sets"].items():
        model = report["small_model" if title == "small" else "model"]
        counts = f"{tally['passed']} passed, {tally['failed']} failed, {tally['unscored']} not scored"
        lines.append(f"{model}, {title} set: {counts}.")
    return lines


def _as_json(result: Result) -> dict:
    found, outcome = asdict(result), result.outcome
    found |= found.pop("outcome")
    return found | {"appeared": list(map(str, outcome.appeared)), "went": list(map(str, outcome.went))}


def _chosen(parser: argparse.ArgumentParser, options: argparse.Namespace) -> list[str]:
    """With neither names nor sets, all that the given models can be scored on."""
    sets = options.sets or list(SETS)
    if not (options.sets or options.cases or options.list):
        if not options.small_model:
            sets = ["original", "harder"]
        elif not options.model:
            sets = ["small"]
    names = [name for title, cases in SETS.items() if title in sets for name in cases]
    for wanted in options.cases:
        if not any(name.startswith(wanted) for name in names):
            parser.error(f"no case begins with “{wanted}”; --list names them")
    return [name for name in names if name.startswith(tuple(options.cases) or "")]


def _candidate(parser: argparse.ArgumentParser, options: argparse.Namespace, names: list[str]) -> Candidate:
    passed_through = model_settings(os.environ)
    models = {}
    servers = set()
    if any(name in ERRANDS for name in names):
        models["--model"] = options.model
        servers.add("MODEL_URL")
    if any(name in SMALL for name in names):
        models["--small-model"] = options.small_model
        servers.add("SMALL_MODEL_URL")
    needed = models
    if not servers <= passed_through.keys():
        needed = {"--base-url": options.base_url, **models, "EVAL_API_KEY": os.environ.get("EVAL_API_KEY")}
    given = {name: (value or "").strip() for name, value in needed.items()}
    if missing := [name for name, value in given.items() if not value]:
        parser.error(f"missing: {', '.join(missing)}")
    values = (given.get(name, "") for name in ("--base-url", "--model", "EVAL_API_KEY", "--small-model"))
    return Candidate(*values, passed_through)


def main(arguments: list[str]) -> int:
    parser = _parser()
    options = parser.parse_intermixed_args(arguments)
    names = _chosen(parser, options)
    if options.list:
        for name in names:
            words = SMALL[name].subject if name in SMALL else " / ".join(map(str, ERRANDS[name].messages))
            print(f"{name:<30}{words}")
        return 0
    candidate = _candidate(parser, options, names)
    if not 0 < options.cap < math.inf:
        parser.error("--cap must be a number of US dollars above 0")
    _isolate()
    try:
        load_settings(_env_file=None, **{name.lower(): value for name, value in candidate.settings.items()})
    except StartError as error:
        parser.error(in_our_terms(str(error)))
    log_to_stderr(Redactor(candidate.secrets), logging.WARNING)
    with tempfile.TemporaryDirectory() as folder:
        return asyncio.run(_evaluate(names, candidate, options.cap, options.json, Path(folder)))


if __name__ == "__main__":
    try:
        sys.exit(main(sys.argv[1:]))
    except KeyboardInterrupt:
        sys.exit(130)
