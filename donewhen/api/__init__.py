"""The Python API. Its names are used from the package's root, as in `donewhen.run`."""

from donewhen.api.commands import clear as clear
from donewhen.api.commands import edit as edit
from donewhen.api.commands import fork as fork
from donewhen.api.commands import pause as pause
from donewhen.api.commands import receipt as receipt
from donewhen.api.commands import status as status
from donewhen.api.runs import resume as resume
from donewhen.api.runs import run as run
from donewhen.api.runs import run_async as run_async
from donewhen.api.runs import start as start
from donewhen.api.steps import Steps as Steps
from donewhen.api.values import Reply as Reply
from donewhen.api.values import Result as Result
from donewhen.api.values import ToolCall as ToolCall
from donewhen.api.values import Turn as Turn
from donewhen.domain.errors import DonewhenError as DonewhenError
from donewhen.domain.errors import Refused as Refused
from donewhen.domain.values import Failure as Failure
from donewhen.service.grammar import parse_command as parse_command
