"""`secretary setup`: asks for what is missing, checks each answer live, and writes `.env`. A module is a step."""

from bot.cli.setup.steps import add_mailbox, run_setup

__all__ = ["add_mailbox", "run_setup"]
