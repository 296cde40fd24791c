"""Amazon Bedrock: its Converse API, and the binary frames in which it streams."""
