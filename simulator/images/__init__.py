"""Readers of firmware files and of their debug information."""
