"""The pytest plugin. Every pytest run loads `hooks`, so that imports nothing else until a test needs it."""
