"""The functions that `agenttape` exports for opening tapes and marking tools."""
