"""Comparing requests, and saying how they differ."""
