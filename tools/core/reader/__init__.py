"""Reading what strangers wrote, in a process that can be stopped."""
