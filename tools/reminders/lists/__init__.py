"""Named lists: tasks that carry the name of a list."""
