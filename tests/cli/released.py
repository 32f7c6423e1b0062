"""What it means for today's JSON to keep the promises of a release's."""

from pathlib import Path

# Wording may change. So may offsets, and the handovers that follow from them.
FREE_TO_CHANGE = {"message", "offset", "handovers"}
# Release 0.1 left clusters out of these, which was wrong for a layout that has them.
WRONG_WITH_CLUSTERS = {"occupancy", "blocks_per_sm", "waves"}


def broken_promises(old, new, corrected=frozenset(), path=""):
    """Each place where `new` lacks a field of `old`, or has another value in it."""
    if isinstance(old, dict) and isinstance(new, dict):
        for key, value in old.items():
            if key not in new:
                yield f"{path}.{key} is gone"
            elif key not in FREE_TO_CHANGE | corrected:
                yield from broken_promises(value, new[key], corrected, f"{path}.{key}")
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for index, pair in enumerate(zip(old, new, strict=True)):
            yield from broken_promises(*pair, corrected, f"{path}[{index}]")
    elif old != new or isinstance(old, bool) != isinstance(new, bool):
        yield f"{path} was {old!r:.200} and is {new!r:.200}"


def corrected_for(path):
    """The fields that the release got wrong for a command's first argument."""
    has_clusters = Path(path).is_file() and '"cluster"' in Path(path).read_text()
    return WRONG_WITH_CLUSTERS if has_clusters else set()
