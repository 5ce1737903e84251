"""Recognizing login codes and sign-in links in text."""
