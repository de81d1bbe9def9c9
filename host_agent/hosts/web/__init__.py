"""Web pages, fetched within limits."""
