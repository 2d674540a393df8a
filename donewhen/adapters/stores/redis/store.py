"""Opening the shared store."""

from collections.abc import Callable
from contextlib import ExitStack, closing, suppress
from pathlib import Path

from donewhen.adapters.atomic import replace_file
from donewhen.adapters.stores.redis.address import Address
from donewhen.adapters.stores.redis.blobs import RedisBlobs
from donewhen.adapters.stores.redis.datastore import RedisDatastore
from donewhen.adapters.stores.redis.leases import OnRenewal, RedisLeases
from donewhen.adapters.stores.redis.link import Link
from donewhen.adapters.stores.redis.recorders import RedisAggregateRecorder, RedisApplicationRecorder
from donewhen.adapters.stores.redis.server import Unfit
from donewhen.adapters.stores.redis.witness import Sighting, Witness
from donewhen.domain.errors import Damaged, Refused
from donewhen.service.storage.store import FORMAT, Recorders, Store, refuse_newer, store_errors

OPENING_PATIENCE_SECONDS = 3.0  # a person is waiting, and the URL may simply be wrong


def open_redis(
    address: Address,
    home: Path,
    lease_seconds: float = 30,
    warn: Callable[[str], None] = lambda text: None,
    on_renewal: OnRenewal = lambda goal_id, seconds: None,
) -> Store:
    """An outage is ridden out for as long as a lease lasts. See `RedisLeases` for `on_renewal`."""
    local = address.folder(home)
    with store_errors(str(local)), ExitStack() as opened:
        for folder in home, local.parent, local:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        link = opened.enter_context(closing(Link(address, lease_seconds)))
        blobs = RedisBlobs(link, local / "unsent")
        datastore = RedisDatastore(link, before_append=blobs.send_unsent)
        with link.hurried(min(lease_seconds, OPENING_PATIENCE_SECONDS)):
            try:
                _require_format(link)
            except Unfit as unfit:
                raise Refused(str(unfit)) from None
            _report_rewind(datastore.witness, local / "seen", warn)
        opened.callback(_remember, datastore.witness, local / "seen")
        leases = opened.enter_context(closing(RedisLeases(link, lease_seconds, home / "leases", on_renewal)))
        recorders = Recorders(
            RedisApplicationRecorder(datastore),
            RedisAggregateRecorder(datastore, "snapshots"),
            opened.pop_all().close,
        )
        return Store(str(address), recorders, blobs, leases, link.hurried)


def _require_format(link: Link) -> None:
    key = link.address.key("format")
    stored = link.read(("GET", key))[0] or link.write(("SET", key, FORMAT, "NX", "GET")) or b"%d" % FORMAT
    if not stored.isdigit():
        raise Damaged(
            f"The store at {link.address} is damaged: {key.decode()} is not a number. It was left as it is."
        )
    refuse_newer(link.address, int(stored))


def _report_rewind(witness: Witness, path: Path, warn: Callable[[str], None]) -> None:
    """One that happened since this machine's last command. Nothing is cached yet, so the work can go on."""
    seen = _recall(path)
    if not witness.still_holds(seen):
        warn(str(witness.rewound(seen)))
        path.unlink(missing_ok=True)


def _recall(path: Path) -> Sighting:
    try:
        position, append = path.read_bytes().split()
        return Sighting(int(position), append)
    except (FileNotFoundError, ValueError):
        return Sighting()


def _remember(witness: Witness, path: Path) -> None:
    with suppress(OSError):  # the command has done its work, and must not seem to have failed
        if witness.newest.position > _recall(path).position:
            replace_file(path, b"%d %s" % witness.newest)
