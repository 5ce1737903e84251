"""The command line, and the commands that run without the bot."""

from bot.cli.parser import main

__all__ = ["main"]
