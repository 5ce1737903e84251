"""Files as the features share them: those that the owner sent, and what a search finds or a mail attaches by id."""
