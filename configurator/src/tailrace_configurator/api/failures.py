"""Every refusal has one shape."""

from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException

from tailrace_configurator.documents.typed import describe_mistake
from tailrace_configurator.errors import InputError, TailraceError, UnavailableError
from tailrace_configurator.model import Model

_MOST_MISTAKES_SHOWN = 20
_LONGEST_MESSAGE = 20_000
_CODES = {404: "not-found", 413: "too-large", 503: UnavailableError.code}


class Failure(Model):
    error: str
    """A stable word, such as conflict or invalid-input."""
    message: str
    """The cause and the remedy, for a person."""


FAILURE_RESPONSES: dict[int | str, dict[str, Any]] = {
    "4XX": {"model": Failure, "description": "Refused"},
    503: {"model": Failure, "description": "The store cannot be used"},
}


def failure_response(status: int, code: str, message: str) -> Response:
    # A message may quote a request, and JSON can carry half of a surrogate pair.
    printable = message[:_LONGEST_MESSAGE].encode(errors="replace").decode()
    body = Failure(error=code, message=printable).model_dump_json()
    headers = {"WWW-Authenticate": "Bearer"} if status == 401 else None
    return Response(body, status, headers, media_type="application/json")


def handle_failures(app: FastAPI) -> None:
    @app.exception_handler(TailraceError)
    async def _ours(_: Request, error: TailraceError) -> Response:
        return failure_response(error.http_status, error.code, str(error))

    @app.exception_handler(RequestValidationError)
    async def _invalid(_: Request, error: RequestValidationError) -> Response:
        mistakes = map(describe_mistake, error.errors()[:_MOST_MISTAKES_SHOWN])
        return failure_response(InputError.http_status, InputError.code, "\n".join(mistakes))

    @app.exception_handler(HTTPException)
    async def _http(_: Request, error: HTTPException) -> Response:
        code = _CODES.get(error.status_code, "bad-request")
        response = failure_response(error.status_code, code, error.detail)
        response.headers.update(error.headers or {})
        return response
