"""The mechanisms that every feature is built on."""
