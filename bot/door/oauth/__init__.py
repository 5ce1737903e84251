"""The authorization server by which claude.ai, ChatGPT and apps on the owner's computer get a door token."""
