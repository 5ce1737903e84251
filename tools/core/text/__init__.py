"""Text: cleaning it, indexing it, translating it, and reading it out of documents."""
