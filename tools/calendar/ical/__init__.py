"""iCalendar text, shared by local files, CalDAV, feeds and files sent to the chat."""
