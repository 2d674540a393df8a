"""Templates to responses. Styles and script are inlined and named by hash, so a page loads nothing else."""

from base64 import b64encode
from datetime import UTC, datetime
from hashlib import sha256
from importlib.resources import files

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup
from starlette.responses import HTMLResponse

from donewhen.projections import advice, status, words

_STYLE, _SCRIPT = (
    (files(__package__) / "static" / name).read_text("utf-8") for name in ("style.css", "live.js")
)


def _source(text: str) -> str:
    return f"'sha256-{b64encode(sha256(text.encode()).digest()).decode()}'"


_HEADERS = {
    "Content-Security-Policy": (
        f"default-src 'none'; style-src {_source(_STYLE)}; script-src {_source(_SCRIPT)}; img-src data:; "
        "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Cache-Control": "no-store",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def _as_text(value: object) -> object:
    """Beside escaping: no control character may reorder or hide what a person reads."""
    return words.printable(value) if type(value) is str else value


_templates = Environment(
    loader=PackageLoader(__name__.rpartition(".")[0]),
    autoescape=True,
    undefined=StrictUndefined,
    finalize=_as_text,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_templates.globals.update(
    style=Markup(_STYLE), script=Markup(_SCRIPT), advice=advice, words=words, usage=status.usage
)
_templates.filters["utc"] = lambda time: datetime.fromtimestamp(time, UTC)


def render(template: str, code: int = 200, /, **values: object) -> HTMLResponse:
    page = _templates.get_template(template).render({"role": None, "stream": None} | values)
    return HTMLResponse(page.encode(errors="replace"), code, _HEADERS)
