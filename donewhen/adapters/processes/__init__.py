"""Running other programs. The rest of the package needs only the names here."""

from donewhen.adapters.processes.children import Processes as Processes
from donewhen.adapters.processes.children import Ran as Ran
from donewhen.adapters.processes.pipes import Child as Child
