"""Reports on boards, runs and tests: text, JSON, JUnit and HTML."""
