"""Making cassettes of other tools' files: vcrpy's cassettes, and OpenTelemetry traces."""
