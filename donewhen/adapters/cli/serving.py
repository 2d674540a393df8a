"""The serve command. The server is imported only once it runs."""

from typing import Literal

import click

from donewhen.adapters.extras import install_extra
from donewhen.adapters.wiring import App
from donewhen.domain.errors import Refused

_EVERY_ADDRESS = ("0.0.0.0", "::")


@click.command(short_help="Serve the HTTP API and the web view.")
@click.option("--host", default="127.0.0.1", help="The address to listen on. Default: 127.0.0.1.")
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=7878,
    metavar="N",
    help="Default: 7878. 0 picks a free one.",
)
@click.option(
    "--allow-host", "hosts", multiple=True, metavar="NAME", help="A host name that callers use. Repeatable."
)
@click.option(
    "--print-token",
    "role",
    type=click.Choice(["full", "read"]),
    is_flag=False,
    flag_value="full",
    help="Only print the bearer token, or the read-only one.",
)
@click.pass_obj
def serve(
    app: App, host: str, port: int, hosts: tuple[str, ...], role: Literal["full", "read"] | None
) -> None:
    """Serve the HTTP API and the web view, and print a link that logs in. It needs the `server` extra.

    \b
    Examples:
      donewhen serve
      donewhen serve --print-token read
    """
    try:
        from donewhen.adapters.http import access, server
    except ModuleNotFoundError as error:
        raise Refused(f"serve lacks {error.name}: {install_extra('server')}.") from None
    if app.actor.role == "agent":
        raise Refused("An agent may read its goal's status and pause it. The service is for the person.")
    if not host.strip():
        raise Refused("--host is empty. To listen on every address, say so: --host 0.0.0.0")
    tokens = access.load_tokens(app.home, app.env)
    if role:
        click.echo(tokens.of[role])
        return
    with server.listen(host, port) as listener:
        running = server.Server(app, tokens, [host, *hosts])
        name = "localhost" if host in _EVERY_ADDRESS else f"[{host}]" if ":" in host else host
        link = f"http://{name}:{listener.getsockname()[1]}/login?code={tokens.issue('link', 'full')}"
        click.echo(f"Open this link within an hour to log in:\n{link}")
        click.echo("The API is under /v1. Its token: donewhen serve --print-token")
        running.serve_on(listener)
