"""A store's URL, taken apart. No message quotes the URL, as a mistyped one can hide a password anywhere."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from hashlib import sha256
from pathlib import Path
from typing import Literal, NamedTuple
from urllib.parse import quote, unquote

from donewhen.domain.errors import Refused

Kind = Literal["standalone", "unix", "sentinel", "cluster"]

TLS_FILES = ("ssl_ca_certs", "ssl_certfile", "ssl_keyfile")
_SECRETS = ("password", "sentinel_password")
_OPTIONS = (
    "namespace",
    "replicas",
    "persistence",
    "db",
    "username",
    "sentinel_username",
    *_SECRETS,
    *TLS_FILES,
)
_KINDS: dict[str, Kind] = {
    "redis": "standalone",
    "rediss": "standalone",
    "unix": "unix",
    "redis+sentinel": "sentinel",
    "rediss+sentinel": "sentinel",
    "redis+cluster": "cluster",
    "rediss+cluster": "cluster",
}
_URL = re.compile(
    r"(?P<scheme>[^:/]*)://(?:(?P<username>[^:/?#]*)(?::(?P<password>[^/?#]*))?@)?"
    r"(?P<nodes>[^/?#@]*)(?P<path>/[^?#@]*)?(?:\?(?P<query>[^#@]*))?"
)
_NODE = re.compile(
    r"(?:\[(?P<ipv6>[0-9a-f:.]+)\]|(?P<host>(?:[\w-]{1,63}\.?)++))(?::(?P<port>\d{1,5}))?", re.ASCII
)
_SHAPES = {
    "namespace": (r"[A-Za-z0-9_.-]{1,64}", "1 to 64 letters, digits, dots, dashes or underscores"),
    "replicas": (r"[0-9]{1,2}", "a whole number"),
    "db": (r"[0-9]{1,5}", "a whole number"),
    "persistence": ("managed", '"managed", or left out'),
}
_ESCAPES = "In a password, write @ as %40, / as %2F, ? as %3F, # as %23 and & as %26"


class Node(NamedTuple):
    host: str
    port: int

    def __str__(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"


@dataclass(frozen=True)
class Address:
    scheme: str
    nodes: tuple[Node, ...]
    path: str  # the socket, or the name that the sentinels know the primary by
    options: Mapping[str, str] = field(repr=False)

    @property
    def kind(self) -> Kind:
        return _KINDS[self.scheme]

    @property
    def tls(self) -> bool:
        return self.scheme.startswith("rediss")

    @property
    def db(self) -> int:
        return int(self.options.get("db", 0))

    @property
    def namespace(self) -> str:
        return self.options.get("namespace", "default")

    @property
    def replicas(self) -> int | None:
        """How many must have a write before it counts. None means one, if any is connected."""
        return int(self.options["replicas"]) if "replicas" in self.options else None

    @property
    def passwords(self) -> list[str]:
        return [self.options[name] for name in _SECRETS if name in self.options]

    @property
    def without_passwords(self) -> str:
        return self._url(*(name for name in _OPTIONS if name not in _SECRETS))

    def folder(self, home: Path) -> Path:
        """Where a machine keeps its own files about this store."""
        identity = repr((sorted(map(str, self.nodes)), self.path, self.db, self.namespace))
        return home / "stores" / sha256(identity.encode()).hexdigest()[:16]

    def __str__(self) -> str:
        return self._url("db", "namespace")

    def _url(self, *shown: str) -> str:
        query = "&".join(f"{name}={quote(self.options[name])}" for name in shown if name in self.options)
        path = quote(f"/{self.path}" if self.kind == "sentinel" else self.path)
        return f"{self.scheme}://{','.join(map(str, self.nodes))}{path}{'?' if query else ''}{query}"

    def key(self, name: str) -> bytes:
        """The braces keep a namespace on one shard of a cluster, so that an append is atomic there too."""
        return f"donewhen:{{{self.namespace}}}:{name}".encode()


def parse_address(url: str) -> Address:
    scheme = url.partition("://")[0].lower()
    if scheme not in _KINDS:
        raise _bad(f"give sqlite, or a URL that starts with one of: {', '.join(f'{s}://' for s in _KINDS)}")
    if not (url.isprintable() and (parts := _URL.fullmatch(url))):
        raise _bad(f"it is not a well-formed URL. {_ESCAPES}")
    kind, path = _KINDS[scheme], unquote(parts["path"] or "")
    options = {name: unquote(parts[name]) for name in ("username", "password") if parts[name]}
    if kind == "unix":
        if parts["nodes"] or not path:
            raise _bad("a socket needs its whole path, as in unix:///run/redis/redis.sock")
        nodes: tuple[Node, ...] = ()
    else:
        nodes = _nodes(parts["nodes"], kind)
        path, _, db = path[1:].partition("/") if kind == "sentinel" else ("", "", path[1:])
        options |= {"db": db} if db else {}
    address = Address(scheme, nodes, path, options | _options(parts["query"] or ""))
    _require_consistent(address)
    return address


def _nodes(text: str, kind: Kind) -> tuple[Node, ...]:
    nodes = []
    for node in text.lower().split(","):
        if not (parts := _NODE.fullmatch(node)) or not 0 < int(parts["port"] or 1) < 2**16:
            raise _bad(f"a server must be HOST or HOST:PORT. {_ESCAPES}")
        port = int(parts["port"] or (26379 if kind == "sentinel" else 6379))
        nodes.append(Node(parts["ipv6"] or parts["host"], port))
    if kind == "standalone" and len(nodes) > 1:
        raise _bad("only redis+sentinel:// and redis+cluster:// take several servers")
    return tuple(nodes)


def _options(query: str) -> dict[str, str]:
    pairs = [pair.partition("=") for pair in query.split("&") if pair]
    if any(name not in _OPTIONS for name, _, _ in pairs):  # a misspelt namespace would mix two teams' goals
        raise _bad(f"it has an unknown option. The options are: {', '.join(_OPTIONS)}")
    return {name: unquote(value) for name, _, value in pairs}


def _require_consistent(address: Address) -> None:
    for name, (shape, description) in _SHAPES.items():
        if name in address.options and not re.fullmatch(shape, address.options[name]):
            raise _bad(f"its {name} must be {description}")
    if address.kind == "sentinel" and not address.path:
        raise _bad("name the primary that the sentinels watch, as in redis+sentinel://one,two,three/NAME")
    if address.kind == "cluster" and address.db:
        raise _bad("a cluster has only database 0. Keep stores apart with ?namespace=NAME")
    if not address.tls and address.options.keys() & TLS_FILES:
        raise _bad("it names a certificate but does not use TLS. Start it with rediss")


def _bad(why: str) -> Refused:
    return Refused(f"DONEWHEN_STORE, or store in config.toml, cannot be used: {why}.")
