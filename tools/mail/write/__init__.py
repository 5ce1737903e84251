"""Writing to the mailbox: sending, drafts, tidying and unsubscribing."""
