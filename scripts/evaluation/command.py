"""The command line of scripts/eval: picks the cases, holds the spend cap, and prints the results."""

import argparse
import asyncio
import json
import logging
import math
import os
import sys
import tempfile
from dataclasses import asdict
from pathlib import Path

from bot.agent.budget import PRICES, dollars
from bot.redaction import Redactor, log_to_stderr
from bot.settings import Settings, load_settings
from scripts.evaluation.cases import CASES
from scripts.evaluation.running import Candidate, Result, Stage, Verdict, in_our_terms
from tools.core.errors import StartError

_ROW = "{:<24}{:<10}{:>6}{:>7}{:>8}{:>11}{:>12}{:>9}"


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "scripts/eval", description="Score a model on a secretary's errands. Its key is read from EVAL_API_KEY."
    )
    parser.add_argument("cases", nargs="*", metavar="CASE", help="names, or how they begin (default: all)")
    parser.add_argument("--base-url", default=os.environ.get("EVAL_BASE_URL"), help="or EVAL_BASE_URL")
    parser.add_argument("--model", default=os.environ.get("EVAL_MODEL"), help="or EVAL_MODEL")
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


async def _evaluate(names: list[str], candidate: Candidate, cap: float, as_json: bool, folder: Path) -> int:
    def show(*lines: str) -> None:
        print(*lines, sep="\n", file=sys.stderr if as_json else sys.stdout, flush=True)

    if not candidate.model.startswith(tuple(PRICES)):
        show(f"{candidate.model} has no known price, so it is counted at the highest.")
    show(_ROW.format("case", "result", "steps", "tools", "failed", "tokens in", "tokens out", "USD"))
    results: dict[str, Result] = {}
    spent = 0.0
    async with Stage(folder) as stage:
        for name in names:
            results[name] = result = await stage.run(CASES[name], candidate, max(cap - spent, 0))
            spent += result.usd
            show(_row(name, result.verdict, [result]), *(f"    {reason}" for reason in result.reasons))
            if result.verdict == Verdict.UNSCORED:
                break
    passed, failed = (sum(each.verdict == kind for each in results.values()) for kind in (Verdict.PASS, Verdict.FAIL))
    left = len(names) - passed - failed
    show(_row("total", "", list(results.values())))
    show(f"{candidate.model}: {passed} passed, {failed} failed, {left} not scored. The cap was {dollars(cap)}.")
    if as_json:
        totals = {"model": candidate.model, "passed": passed, "failed": failed, "unscored": left, "usd": spent}
        print(json.dumps(totals | {"cases": {name: _as_json(each) for name, each in results.items()}}, indent=1))
    return 2 if left else 1 if failed else 0


def _as_json(result: Result) -> dict:
    found, outcome = asdict(result), result.outcome
    found |= found.pop("outcome")
    return found | {"appeared": list(map(str, outcome.appeared)), "went": list(map(str, outcome.went))}


def main(arguments: list[str]) -> int:
    parser = _parser()
    options = parser.parse_intermixed_args(arguments)
    for wanted in options.cases:
        if not any(name.startswith(wanted) for name in CASES):
            parser.error(f"no case begins with “{wanted}”; --list names them")
    names = [name for name in CASES if name.startswith(tuple(options.cases) or "")]
    if options.list:
        for name in names:
            print(f"{name:<24}{' / '.join(map(str, CASES[name].messages))}")
        return 0
    given = {"--base-url": options.base_url, "--model": options.model, "EVAL_API_KEY": os.environ.get("EVAL_API_KEY")}
    if missing := [name for name, value in given.items() if not (value or "").strip()]:
        parser.error(f"missing: {', '.join(missing)}")
    if not 0 < options.cap < math.inf:
        parser.error("--cap must be a number of US dollars above 0")
    candidate = Candidate(*(value.strip() for value in given.values()))
    _isolate()
    try:
        load_settings(_env_file=None, anthropic_base_url=candidate.base_url, anthropic_api_key=candidate.key)
    except StartError as error:
        parser.error(in_our_terms(str(error)))
    log_to_stderr(Redactor([candidate.key]), logging.WARNING)
    with tempfile.TemporaryDirectory() as folder:
        return asyncio.run(_evaluate(names, candidate, options.cap, options.json, Path(folder)))


if __name__ == "__main__":
    try:
        sys.exit(main(sys.argv[1:]))
    except KeyboardInterrupt:
        sys.exit(130)
