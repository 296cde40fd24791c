"""A LangChain refund agent whose tool really writes to a SQLite ledger."""
