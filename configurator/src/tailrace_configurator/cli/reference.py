"""`tailrace schema` and `tailrace manual`."""

from enum import StrEnum

import typer

from tailrace_configurator.cli.output import show, show_json

app = typer.Typer()


class Described(StrEnum):
    STRATEGY = "strategy"
    PROFILE = "profile"
    API = "api"


class Page(StrEnum):
    RULES = "rules"
    REFERENCE = "reference"


@app.command()
def schema(of: Described) -> None:
    """Print a JSON Schema for editors, or the API's OpenAPI description."""
    if of is Described.STRATEGY:
        from tailrace_configurator.strategy.schema import strategy_schema

        show_json(strategy_schema())
    elif of is Described.PROFILE:
        from tailrace_configurator.profiles.schema import profile_schema

        show_json(profile_schema())
    else:
        from tailrace_configurator.api.app import create_app
        from tailrace_configurator.sites.catalog import Catalog

        show_json(create_app(Catalog.from_environment(), owner_token=None).openapi())


@app.command()
def manual(page: Page) -> None:
    """Print the rules of `check`, or every key of a strategy, as Markdown."""
    from tailrace_configurator.manual import reference_page, rules_page

    show(rules_page() if page is Page.RULES else reference_page())
