"""Runs compilers and other programs within limits, and caches what they make."""
