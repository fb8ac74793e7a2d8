"""The `icegames` command: one thin file a subcommand."""
