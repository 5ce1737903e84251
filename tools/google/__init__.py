"""Google accounts: linking, tokens and the one transport."""
