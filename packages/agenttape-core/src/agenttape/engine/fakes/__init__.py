"""Answers that were never recorded: scripts, mock tools and injected faults."""
