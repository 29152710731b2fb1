"""One module a family of commands. Each lists its click commands in `COMMANDS`."""
