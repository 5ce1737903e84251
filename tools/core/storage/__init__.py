"""The SQLite file, its migrations, and the small tables that every feature uses."""
