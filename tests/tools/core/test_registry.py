import pytest

from tools.core.errors import StartError
from tools.core.feature import Command, Feature, OnTap
from tools.core.jobs.scheduler import JobKind
from tools.core.outbox.message import Action
from tools.core.registry import Registry
from tools.core.storage.preferences import switch
from tools.notes.read_tools import NoteRead


class Ping(Action):
    action = "ping"


@pytest.mark.parametrize(
    ("feature", "named"),
    [
        (Feature(tools=[NoteRead(None)]), "tool “note_read”"),
        (Feature(commands=[Command("ping", "Ping", None)]), "command “ping”"),
        (Feature(actions=[OnTap(Ping, None)]), "action “ping”"),
        (Feature(jobs=[JobKind("ping", None)]), "job “ping”"),
        (Feature(preferences=[switch("ping", "Ping")]), "preference “ping”"),
    ],
)
def test_name_that_is_used_twice_stops_the_start(feature, named):
    registry = Registry()
    registry.add([feature])
    with pytest.raises(StartError, match=named):
        registry.add([feature])
