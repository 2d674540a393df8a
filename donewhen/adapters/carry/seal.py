"""Authenticated encryption under a passphrase: AES-256-GCM, with a key from scrypt."""

import os

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from cryptography.hazmat.primitives.kdf.scrypt import Scrypt

_NONCE_BYTES = 12


class WrongKey(Exception):
    """The passphrase is not the one that the data was sealed with, or there is none."""


class Key:
    """Derives once for each salt, as that is slow on purpose."""

    def __init__(self, passphrase: str, cost: int = 2**15) -> None:
        self._passphrase, self._cost = os.fsencode(passphrase), cost
        self._ciphers: dict[str, AESGCM] = {}

    def seal(self, data: bytes, salt: str, context: str) -> bytes:
        """The result opens only with the same `context`, so it cannot be passed off as something else."""
        nonce = os.urandom(_NONCE_BYTES)
        return nonce + self._cipher(salt).encrypt(nonce, data, context.encode())

    def open(self, sealed: bytes, salt: str, context: str) -> bytes:
        try:
            return self._cipher(salt).decrypt(sealed[:_NONCE_BYTES], sealed[_NONCE_BYTES:], context.encode())
        except (InvalidTag, ValueError):
            raise WrongKey from None

    def _cipher(self, salt: str) -> AESGCM:
        if salt not in self._ciphers:
            # The cost is spread over passes, so that a driver needs 32 MB for it and not 128.
            scrypt = Scrypt(salt.encode(), length=32, n=self._cost, r=8, p=3)
            self._ciphers[salt] = AESGCM(scrypt.derive(self._passphrase))
        return self._ciphers[salt]


def new_salt() -> str:
    return os.urandom(16).hex()
