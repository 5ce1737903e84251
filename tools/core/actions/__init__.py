"""From a tool call to its effect: the dispatcher, cards, approval and execution."""
