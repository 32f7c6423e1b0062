"""What it means for today's JSON to keep the promises of a release's."""

# Wording may change. So may offsets, and the handovers that follow from them.
FREE_TO_CHANGE = {"message", "offset", "handovers"}


def broken_promises(old, new, path=""):
    """Each place where `new` lacks a field of `old`, or has another value in it."""
    if isinstance(old, dict) and isinstance(new, dict):
        for key, value in old.items():
            if key not in new:
                yield f"{path}.{key} is gone"
            elif key not in FREE_TO_CHANGE:
                yield from broken_promises(value, new[key], f"{path}.{key}")
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for index, pair in enumerate(zip(old, new, strict=True)):
            yield from broken_promises(*pair, f"{path}[{index}]")
    elif old != new or isinstance(old, bool) != isinstance(new, bool):
        yield f"{path} was {old!r:.200} and is {new!r:.200}"
