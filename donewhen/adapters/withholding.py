"""Keeping donewhen's own secrets out of an agent's environment, which agents print and send to models."""

from collections.abc import Mapping


def without_secrets(env: Mapping[str, str], holder: int) -> dict[str, str]:
    """`holder` is the process in which an agent's `donewhen status` can find the store's password."""
    kept = {name: value for name, value in env.items() if name not in ("DONEWHEN_KEY", "DONEWHEN_TOKEN")}
    if kept.get("DONEWHEN_STORE", "").strip().lower() in ("", "sqlite"):
        return kept
    from donewhen.adapters.stores.redis.passwords import without_passwords

    return without_passwords(kept, holder)
