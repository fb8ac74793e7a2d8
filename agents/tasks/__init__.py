"""The suites' tasks and their scores. Training reports those scores, so this lies below it."""
