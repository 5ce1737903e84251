"""The door: HTTP and MCP for the owner's other agents."""
