"""The workspace's files: reading, writing, searching and undoing."""
