"""`tailrace token`: who may publish to the server that runs on this store."""

import re
from typing import TYPE_CHECKING, Annotated

import typer

from tailrace_configurator.cli.output import show, show_table, tell
from tailrace_configurator.errors import UsageError

if TYPE_CHECKING:
    from tailrace_configurator.store.tokens import Tokens

app = typer.Typer(no_args_is_help=True, help="Create and revoke administrators' tokens.")


def _tokens() -> "Tokens":
    from tailrace_configurator.files import home_folder
    from tailrace_configurator.store.database import Database
    from tailrace_configurator.store.tokens import Tokens

    return Tokens(Database(home_folder()))


@app.command("create")
def create_token(
    site: Annotated[str, typer.Argument(help="The one site that the token may publish.")],
    holder: Annotated[
        str | None, typer.Option(help="The author of what it publishes. Default: you.")
    ] = None,
) -> None:
    """Print a new token. Only its hash is kept, so it cannot be shown again."""
    import getpass

    from tailrace_configurator.fields import NAME_PATTERN

    if not re.fullmatch(NAME_PATTERN, site.lower()):
        raise UsageError(f"{site!r} cannot name a site; use up to 63 letters, digits, - and _")
    token, secret = _tokens().create(site.lower(), holder or getpass.getuser())
    tell(f"token {token.id} lets {token.holder} publish {token.site}; it is shown only this once")
    show(f"{secret}\n")


@app.command("list")
def list_tokens() -> None:
    """List the tokens, without their secrets."""
    show_table(
        ["id", "site", "holder", "created", "revoked"],
        [
            (t.id, t.site, t.holder, t.created.date(), t.revoked and t.revoked.date())
            for t in _tokens().all()
        ],
    )


@app.command("revoke")
def revoke_token(
    token_id: Annotated[int, typer.Argument(metavar="ID", min=1, max=10**9)],
) -> None:
    """Revoke a token. A running server refuses it at once."""
    _tokens().revoke(token_id)
    tell(f"token {token_id} is revoked")
