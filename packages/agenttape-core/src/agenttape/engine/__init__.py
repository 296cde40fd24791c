"""One run: decides whether each call is served or real, and keeps what happened."""
