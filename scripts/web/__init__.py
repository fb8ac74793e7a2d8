"""The server behind `icegames play`, and its page. It needs the `play` extra."""
