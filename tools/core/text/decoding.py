"""Text whose charset nobody has named, or has named wrongly."""

# Among all that it knows, the library takes a short Western text for Polish, Baltic or Chinese.
_CANDIDATES = ["utf_8", "utf_16", "utf_16_le", "cp1252", "cp1251", "koi8_r"]


def decode_unlabelled(content: bytes) -> str | None:
    """None if it is no text in Unicode, or in a Western or Cyrillic charset."""
    from charset_normalizer import from_bytes

    matches = from_bytes(content, cp_isolation=_CANDIDATES)
    # `best` settles a tie by the alphabet, and so reads a lone € as Cyrillic.
    western_first = sorted(matches, key=lambda match: "cp1252" not in match.could_be_from_charset)
    best = min(western_first, default=None)
    return None if best is None else str(best)
