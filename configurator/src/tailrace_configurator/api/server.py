"""Listening, and telling the user where."""

import errno
import gc
import os
import re
import socket
import sys

import uvicorn

from tailrace_configurator.api.app import create_app
from tailrace_configurator.errors import UnavailableError, UsageError
from tailrace_configurator.sites.catalog import Catalog
from tailrace_configurator.store.tokens import new_secret

DEFAULT_PORT = 8750
_SHORTEST_TOKEN = 16


def _listen(host: str, port: int | None) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server(
            (host, DEFAULT_PORT if port is None else port), family=family
        )
    except OSError as error:
        # Other users of a login node run their own servers.
        if port is None and error.errno == errno.EADDRINUSE:
            return _listen(host, 0)
        raise UnavailableError(
            f"cannot listen on {host}: {error.strerror}; choose another --host or --port"
        ) from error
    # Connections inherit this. Without it, each small answer waits 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _owner_token() -> str:
    token = os.environ.get("TAILRACE_SERVE_TOKEN") or new_secret()
    if not re.fullmatch(rf"[\w-]{{{_SHORTEST_TOKEN},}}", token, re.ASCII):
        raise UsageError(f"TAILRACE_SERVE_TOKEN needs {_SHORTEST_TOKEN} or more letters and digits")
    return token


def run_server(host: str, port: int | None, prefix: str, public: bool) -> None:
    prefix = f"/{prefix.strip('/')}".rstrip("/")
    if not re.fullmatch(r"(/[\w.~@-]+)*", prefix, re.ASCII):
        raise UsageError("--prefix must be a plain path, such as /tailrace")
    token = None if public else _owner_token()
    catalog = Catalog.from_environment()
    # A store that cannot be used should stop the start, not the first request.
    catalog.revisions.sites()
    app = create_app(catalog, owner_token=token, prefix=prefix)
    gc.freeze()  # What is loaded by now stays, and no request should wait for a scan of it.
    with _listen(host, port) as listener:
        name = socket.gethostname() if host in ("0.0.0.0", "::") else host
        address = f"[{name}]" if ":" in name else name
        query = f"?token={token}" if token else ""
        print("Tailrace is serving. Press Ctrl-C to stop it. Open:", file=sys.stderr, flush=True)
        print(f"http://{address}:{listener.getsockname()[1]}{prefix}/{query}", flush=True)
        # No access log: a URL may hold the token.
        config = uvicorn.Config(app, log_level="warning", access_log=False, server_header=False)
        uvicorn.Server(config).run([listener])
