bodies = []
"""Every tool in these tests adds to this when its body runs."""
