"""Tidying the mailbox, a mail or a thousand at a time. Nothing is deleted for good."""
