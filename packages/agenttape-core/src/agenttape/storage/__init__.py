"""Files: reading and writing YAML and JSON documents, and cassettes on top of them."""
