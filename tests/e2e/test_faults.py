"""A short fault run on the real program. `scripts/faults` is the long one."""

from tests.faults import verdict
from tests.faults.run import weather


async def test_promises_hold_through_kills_and_faults_of_every_service(real):
    owner, _, problems = await weather(real, 40, seed=1, endless_hangs=False)
    assert problems == []
    assert owner.approved and owner.cancelled and verdict.effects(real)
