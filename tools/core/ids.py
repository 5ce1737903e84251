"""Identifiers and fingerprints."""

import hashlib
import json
import secrets


def new_id(prefix: str) -> str:
    """Short, because a model reads and writes these."""
    return f"{prefix}_{secrets.token_hex(5)}"


def fingerprint(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()
