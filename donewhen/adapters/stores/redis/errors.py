"""Which of Redis's errors are worth waiting out, and what to tell a person about each."""

from ssl import SSLCertVerificationError

from redis import exceptions as errors

from donewhen.adapters.stores.redis.address import Address
from donewhen.domain.errors import Unavailable

_PASSING = (
    errors.ConnectionError,
    errors.TimeoutError,
    errors.ReadOnlyError,
    errors.ClusterDownError,
    errors.TryAgainError,
)
_PASSING_CODES = ("BUSY", "NOREPLICAS", "UNBLOCKED")


def may_pass(error: errors.RedisError, address: Address) -> bool:
    if isinstance(error, errors.AuthenticationError) or _is_untrusted(error):
        return False
    if isinstance(error, errors.AskError):  # the namespace is moving to another shard, or has moved
        return address.kind == "cluster"
    return isinstance(error, _PASSING) or error.status_code in _PASSING_CODES


def explained(error: errors.RedisError, address: Address) -> Unavailable:
    said = str(error).rstrip(". ")
    for password in address.passwords:  # a server quotes the arguments of a command that it does not know
        said = said.replace(password, "[masked]")
    return Unavailable(f"The store at {address} cannot be used: {said}. {_advice(error, address)}")


def _advice(error: errors.RedisError, address: Address) -> str:
    if isinstance(error, errors.AuthenticationError):
        return "Check the user and password in its URL."
    if isinstance(error, errors.NoPermissionError):
        return "Its user needs the rights that docs/sharing.md lists."
    if isinstance(error, errors.OutOfMemoryError):
        return "Redis is full, and has dropped nothing. Raise its maxmemory."
    if _is_untrusted(error):
        return "If its certificate is from an authority of your own, add ?ssl_ca_certs=FILE to the URL."
    if may_pass(error, address):
        return "Check that Redis is running and can be reached from here."
    return "Check its URL, and Redis's own log."


def _is_untrusted(error: errors.RedisError) -> bool:
    return isinstance(error.__cause__, SSLCertVerificationError)
