"""Measures a YAML text before it is loaded, which takes many seconds for a megabyte of short values."""

MOST_VALUES = 100_000
MOST_DEPTH = 16
_TOO_DEEP = f"it is nested too deeply: the limit is {MOST_DEPTH} levels"


def excess_in(text: str) -> str | None:
    """The limit that it passes, if any. Other faults are left for the loader to name."""
    import yaml

    values = depth = 0
    try:
        for event in yaml.parse(text, getattr(yaml, "CBaseLoader", yaml.BaseLoader)):
            values += isinstance(event, yaml.NodeEvent)
            depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
            if depth > MOST_DEPTH:
                return _TOO_DEEP
            if values > MOST_VALUES:
                return f"it is too large: the limit is {MOST_VALUES:,} values"
    except (yaml.YAMLError, ValueError, OverflowError) as error:
        # libyaml looks ahead, and can meet its own limit before it gives the first event.
        return _TOO_DEEP if "maximum nesting depth" in str(error) else None
    return None
