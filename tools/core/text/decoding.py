"""Text whose charset nobody has named, or has named wrongly."""


def decode_unlabelled(content: bytes) -> str | None:
    """None if it is no text in any charset."""
    from charset_normalizer import from_bytes

    best = from_bytes(content).best()
    return None if best is None else str(best)
