"""Work that runs by itself: the scheduler, workers and retries."""
