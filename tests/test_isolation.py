"""The guard that keeps tests on loopback."""

import socket
from types import SimpleNamespace

import pytest


def test_connection_beyond_loopback_is_refused_and_noted(strays):
    # This is no socket, so nothing is opened even without the guard.
    stand_in = SimpleNamespace(family=socket.AF_INET)
    with pytest.raises(PermissionError):
        socket.socket.connect(stand_in, ("site.invalid", 80))
    assert strays.pop() == ("site.invalid", 80)
