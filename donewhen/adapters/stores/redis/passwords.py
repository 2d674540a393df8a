"""Keeping the store's passwords out of an agent's environment, which agents print and send to their models.

The agent may still run `donewhen status`, which reads them from its driver's environment. So could the
agent: this guards against accidents, and is no sandbox.
"""

from collections.abc import Mapping

from donewhen.adapters.stores.redis.address import Address, parse_address
from donewhen.domain.errors import Refused

STORE, DRIVER = "DONEWHEN_STORE", "DONEWHEN_STORE_DRIVER"


def without_passwords(env: Mapping[str, str], holder: int) -> dict[str, str]:
    if (address := parse_address(env[STORE].strip())).passwords:
        return {**env, STORE: address.without_passwords, DRIVER: str(holder)}
    return dict(env)


def with_drivers_passwords(address: Address, env: Mapping[str, str]) -> Address:
    if address.passwords or DRIVER not in env:
        return address
    import psutil

    try:
        drivers = parse_address(psutil.Process(int(env[DRIVER])).environ().get(STORE, "").strip())
    except (
        psutil.Error,
        ValueError,
        Refused,
    ):  # it has gone, and the server will say that a password is missing
        return address
    return drivers if drivers.without_passwords == address.without_passwords else address
