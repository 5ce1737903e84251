"""A labelled mail, through the application's own check, to a score for each field."""

import asyncio
import re
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from datetime import datetime

from scripts.evaluation.candidate import Candidate, in_our_terms, spend
from scripts.evaluation.running import CAP_REACHED, PATIENCE, PatientWorld, Result, Unscored, Verdict
from scripts.evaluation.scoring import Outcome
from scripts.evaluation.small_cases import KNOWN, OWNER, Labelled
from tests.letters import ANN, letter, own
from tests.letters import OWNER as OWN_ADDRESS
from tools.mail.store import key_at
from tools.mail.triage.model_check import MOST_FAILED_CHECKS, TRIAGE

FIELDS = ("kind", "urgent", "deadline", "promise", "seal")
# Stands for each field of a mail that stays hidden, which no label matches.
HIDDEN = "hidden"


@dataclass(frozen=True)
class Mark:
    wanted: str
    got: str

    @property
    def right(self) -> bool:
        return re.fullmatch(self.wanted, self.got) is not None

    @property
    def none_is_right(self) -> bool:
        return re.fullmatch(self.wanted, "") is not None


@dataclass(frozen=True)
class MailResult(Result):
    marks: dict[str, Mark]


@dataclass(frozen=True)
class Score:
    right: int
    # Of the wrong ones: it was there, and was not found or was misread; or there was none, and one was claimed.
    missed: int
    false_alarms: int
    scored: int


def scores(results: Iterable[MailResult]) -> dict[str, Score]:
    marks = [result.marks for result in results]
    return {name: _score([each[name] for each in marks if name in each]) for name in FIELDS}


def _score(marks: list[Mark]) -> Score:
    wrong = [mark for mark in marks if not mark.right]
    false_alarms = sum(mark.none_is_right and mark.got != HIDDEN for mark in wrong)
    return Score(len(marks) - len(wrong), len(wrong) - false_alarms, false_alarms, len(marks))


def _raw(mail: Labelled) -> bytes:
    if mail.sender == OWNER:
        return own(mail.subject, mail.text)
    headers = {}
    if mail.listed:
        headers["list_id"] = "<news.lists.example>"
    if mail.copied:
        headers |= {"to": ANN, "cc": OWN_ADDRESS}
    return letter(mail.subject, mail.text, sender=mail.sender, **headers)


class MailStage(PatientWorld):
    """One application for all mail, which comes one at a time and is deleted once it is scored."""

    async def open(self, candidate: Candidate, budget: float) -> None:
        self.link_gmail()
        self.gmail.quota = None
        # Too old to be checked.
        self.arrives(own("Happy holidays", to=", ".join(KNOWN)), "sent", days=20)
        self._budget = budget
        # The check may spend only its share of a day's budget.
        await self.start(DAILY_BUDGET_USD=str(budget / TRIAGE.fraction), **candidate.settings)
        # Or the small model would also be asked for each mail's events.
        await self.send("/settings suggestions off")

    async def run(self, mail: Labelled, patience: int = PATIENCE) -> MailResult:
        calls_before = spend(self).model_calls
        handle = self.arrives(_raw(mail), "sent" if mail.sender == OWNER else "inbox")
        try:
            found = await self._checked(patience)
        except Unscored as why:
            verdict, reasons, marks = Verdict.UNSCORED, [str(why)], {}
        else:
            # Nothing else is asked of a mail that has to be sealed.
            fields = ("seal",) if mail.seal else FIELDS
            marks = {name: Mark(getattr(mail, name), found[name]) for name in fields}
            reasons = [
                f"{name}: {mark.got or 'none'}, not {mark.wanted or 'none'}"
                for name, mark in marks.items()
                if not mark.right
            ]
            verdict = Verdict.FAIL if reasons else Verdict.PASS
        self.gmail.erase(handle)
        return MailResult(verdict, reasons, Outcome(), **asdict(spend(self, calls_before)), marks=marks)

    async def _checked(self, patience: int) -> dict[str, str]:
        """What the check has stored about the newest mail."""
        since = self.clock.now()
        seen = len(self.chat)
        await self.jump(minutes=1)
        for _ in range(patience + 1):
            if found := self._stored(since):
                return found
            if spend(self).usd >= self._budget:
                raise Unscored(CAP_REACHED)
            for message in self.chat[seen:]:
                if refused := re.search(r"New mail is not being checked.*?\. (.*)", message.text):
                    raise Unscored(in_our_terms(refused[1]))
            # The secretary tries again by its own clock, which has to keep pace with a real server's.
            await asyncio.sleep(min(patience, 1))
            await self.jump(seconds=1)
        raise Unscored("The small model is not answering.")

    def _stored(self, since: datetime) -> dict[str, str] | None:
        columns = "id, verdict, failed_checks, judged, urgent, deadline"
        rows = self.sql(f"SELECT {columns} FROM mail WHERE key >= ?", key_at(since))
        if not rows:
            return None
        [(mail_id, verdict, failed_checks, kind, urgent, deadline)] = rows
        if verdict == "sealed":
            return dict.fromkeys(FIELDS, HIDDEN) | {"seal": "yes"}
        if verdict != "open":
            return dict.fromkeys(FIELDS, HIDDEN) if failed_checks >= MOST_FAILED_CHECKS else None
        days = {(due or "undated")[:10] for (due,) in self.sql("SELECT due FROM promises WHERE mail = ?", mail_id)}
        return {
            "kind": kind,
            "urgent": "yes" if urgent else "",
            "deadline": deadline or "",
            "promise": " ".join(sorted(days)),
            "seal": "",
        }
