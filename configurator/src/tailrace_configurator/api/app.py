"""The application: the routers, and the web UI's files."""

from importlib.metadata import version
from pathlib import Path

from fastapi import Depends, FastAPI
from fastapi.middleware.gzip import GZipMiddleware
from fastapi.routing import APIRoute
from pydantic.alias_generators import to_camel

from tailrace_configurator.api import (
    checks,
    forms,
    kits,
    profiles,
    reference,
    reports,
    session,
    sites,
    strategies,
    workloads,
)
from tailrace_configurator.api.access import Context, require_owner, require_reader
from tailrace_configurator.api.admission import Admission
from tailrace_configurator.api.failures import FAILURE_RESPONSES, handle_failures
from tailrace_configurator.api.middleware import BodyLimit, BrowserPolicy, PathPrefix
from tailrace_configurator.api.pages import WEB_FOLDER, serve_pages
from tailrace_configurator.sites.catalog import Catalog
from tailrace_configurator.units import MIB
from tailrace_configurator.wording import ON_PAGE

API = "/api/v1"
DARSHAN_UPLOAD = f"{API}/workloads/from-darshan"

# Each router, and what a caller must be to reach it.
ROUTERS = [
    (session.router, []),
    (checks.router, [Depends(require_reader)]),
    (forms.router, [Depends(require_reader)]),
    (reference.router, [Depends(require_reader)]),
    (sites.router, [Depends(require_reader)]),
    (profiles.router, [Depends(require_reader)]),
    (kits.router, [Depends(require_reader)]),
    (workloads.router, [Depends(require_reader)]),
    (reports.router, [Depends(require_reader)]),
    (strategies.router, [Depends(require_owner)]),
]
# The largest strategy, 4 MiB, grows when JSON escapes it.
BODY_LIMITS = {"": 6 * MIB, DARSHAN_UPLOAD: workloads.MAX_UPLOAD_BYTES}


def _operation_id(route: APIRoute) -> str:
    """A route's function name becomes the generated client's: list_sites is listSites."""
    return to_camel(route.name)


async def _word_for_page() -> None:
    ON_PAGE.set(True)


def create_app(
    catalog: Catalog, *, owner_token: str | None, prefix: str = "", web_folder: Path = WEB_FOLDER
) -> FastAPI:
    """Without an `owner_token`, the server is public."""
    app = FastAPI(
        title="Tailrace",
        version=version("tailrace-configurator"),
        generate_unique_id_function=_operation_id,
        separate_input_output_schemas=False,
        redirect_slashes=False,
        dependencies=[Depends(_word_for_page)],
        # These two pages would load scripts from another site.
        docs_url=None,
        redoc_url=None,
    )
    app.state.context = Context(catalog, owner_token)
    handle_failures(app)
    for router, guards in ROUTERS:
        app.include_router(router, prefix=API, dependencies=guards, responses=FAILURE_RESPONSES)
    serve_pages(app, web_folder)
    app.add_middleware(Admission, exempt=[DARSHAN_UPLOAD])
    app.add_middleware(BodyLimit, limits=BODY_LIMITS)
    app.add_middleware(GZipMiddleware, compresslevel=5)
    app.add_middleware(PathPrefix, prefix=prefix)
    app.add_middleware(BrowserPolicy)
    return app
