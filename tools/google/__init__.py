"""Google accounts: signing in, tokens and the one transport."""
