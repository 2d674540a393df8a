"""Making long text fit."""

_MARK_BYTES = 48


def both_ends(text: str, max_bytes: int, tail_prefix: str = "") -> str:
    """The text or, if it is too long, its start and end around a mark that says what is missing."""
    if len(text) * 4 <= max_bytes:
        return text
    data = text.encode()
    if len(data) <= max_bytes:
        return text
    keep = max(max_bytes - _MARK_BYTES, 0)
    # Commands sum up at the end, so the end gets the larger share.
    head, tail = data[: keep // 3], data[len(data) - (keep - keep // 3) :]
    mark = f"\n[… {len(data) - keep:,} bytes omitted …]\n{tail_prefix}"
    return head.decode(errors="ignore") + mark + tail.decode(errors="ignore")
