"""The test runner: finds scenarios, runs them on all cores, and writes their reports."""
