"""Shell commands and their processes."""
