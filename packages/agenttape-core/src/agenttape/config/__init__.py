"""What a tape is told: its arguments, the settings, the flags, and which of them wins."""
