"""Small helpers that the other folders share: jobs, virtual time, source positions and the cache."""
