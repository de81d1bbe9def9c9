"""The `doctor` command."""

import sys

import click

from host_agent.cli import console
from host_agent.cli.exit_codes import ExitCode


@click.command()
def doctor() -> None:
    """Say what is installed, what is missing and how to get it."""
    from textwrap import indent

    from device_tools.reports.doctor import examine

    findings = examine()
    for finding in findings:
        lack = "MISSING" if finding.is_needed else "absent"
        console.write(f"{'ok' if finding.ok else lack:8} {finding.name}: {finding.detail}")
        if not finding.ok and finding.remedy:
            console.write(indent(finding.remedy, " " * 9))
    if not all(finding.ok for finding in findings if finding.is_needed):
        sys.exit(ExitCode.UNAVAILABLE)
