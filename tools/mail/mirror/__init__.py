"""The local copy of the mailbox, and how mail gets into it."""
