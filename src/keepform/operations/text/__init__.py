"""Text guidance, for `generate --text`."""
