"""Small helpers that the other folders share: durations, path guards and limits."""
