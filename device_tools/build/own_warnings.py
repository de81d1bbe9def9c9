"""Lists the compiler's warnings on the user's own code, for a run to show. It is cheap to import."""

from device_tools.build.result import BuildResult

MOST_WARNINGS = 10


def own_warnings(result: BuildResult) -> list[str]:
    """One line each, as `file:line: warning: text`, and a last line that counts any beyond the tenth.

    Libraries and the core are left out, as is what the compiler did not say, such as a project's omissions.
    """
    lines = dict.fromkeys(
        f"{each.file}:{each.line or 1}: warning: {each.message}"
        for each in result.diagnostics
        if each.severity == "warning" and each.in_own_code
    )
    more = len(lines) - MOST_WARNINGS
    rest = [f"... and {more} more, which `aily-lex build --json` lists."] if more > 0 else []
    return [*list(lines)[:MOST_WARNINGS], *rest]
