"""Skips the time that a program spends waiting, without changing any result."""
