"""The cassette format: its models, its typed values and its references. Nothing here touches a file."""
