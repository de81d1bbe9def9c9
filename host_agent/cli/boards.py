"""The `boards` command."""

import click

from host_agent.cli import console


@click.command()
@click.argument("board", required=False)
def boards(board: str | None) -> None:
    """List the boards, or describe one."""
    from device_tools.reports.board import describe
    from simulator.boards.catalog import KNOWN_BOARDS, find_known_board

    if board:
        console.write(describe(find_known_board(board)))
        return
    rows = [("NAME", "BOARD", "CHIP", "FLASH", "RAM", "SIMULATED", "FQBN")]
    for each in KNOWN_BOARDS:
        sizes = str(each.flash_bytes), str(each.ram_bytes)
        rows.append((each.name, each.title, each.mcu, *sizes, "yes" if each.engines else "no", each.fqbn))
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        console.write("  ".join(map(str.ljust, row, widths)).rstrip())
