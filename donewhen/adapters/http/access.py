"""Who may ask: bearer tokens, and the links and cookies that are signed with them."""

import hmac
import re
import secrets
from collections.abc import Mapping
from hashlib import sha256
from typing import Literal

from itsdangerous import BadSignature, TimestampSigner

from donewhen.adapters.atomic import create_once
from donewhen.adapters.home import Home
from donewhen.domain.errors import Refused

Role = Literal["full", "read"]
Purpose = Literal["link", "cookie"]

SECONDS: dict[Purpose, int] = {"link": 3600, "cookie": 30 * 86_400}
_TOKEN = re.compile(r"[!-~]{16,}")


class Tokens:
    """Everything follows from the one token, so replicas that share it agree, and a new one ends all."""

    def __init__(self, token: str) -> None:
        self._signers = {use: TimestampSigner(token, use, digest_method=sha256) for use in SECONDS}
        read_only = hmac.new(token.encode(), b"read-only token", sha256).hexdigest()[:32]
        self.of: dict[Role, str] = {"full": token, "read": f"read-{read_only}"}

    def role_of(self, token: str) -> Role | None:
        return next((role for role, known in self.of.items() if _same(token, known)), None)

    def issue(self, purpose: Purpose, role: Role) -> str:
        """Browsers keep links in their history, and send cookies to every port, so neither is the token."""
        return self._signers[purpose].sign(role).decode()

    def role_in(self, purpose: Purpose, signed: str) -> Role | None:
        try:
            role = self._signers[purpose].unsign(signed.encode(errors="replace"), SECONDS[purpose])
        except BadSignature:
            return None
        return "full" if role == b"full" else "read"


def _same(given: str, known: str) -> bool:
    return hmac.compare_digest(given.encode(errors="replace"), known.encode())


def load_tokens(home: Home, env: Mapping[str, str]) -> Tokens:
    source, token = "DONEWHEN_TOKEN", env.get("DONEWHEN_TOKEN")
    if not token:
        path = home.data / "token"
        if not path.exists():
            create_once(path, lambda draft: draft.write_text(secrets.token_urlsafe(32) + "\n"))
        source, token = str(path), path.read_text("utf-8-sig", errors="replace")
    if not _TOKEN.fullmatch(token.strip()):
        raise Refused(f"{source} must have 16 or more ASCII characters, and no space.")
    return Tokens(token.strip())
