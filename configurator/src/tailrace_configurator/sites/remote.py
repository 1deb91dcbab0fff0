"""The client of another machine's `tailrace serve`."""

from typing import Any, TypeVar
from urllib.parse import parse_qs, quote, urlsplit

import httpx
from pydantic import TypeAdapter, ValidationError

from tailrace_configurator import errors
from tailrace_configurator.documents.typed import plain
from tailrace_configurator.profiles.profile import Profile
from tailrace_configurator.store.revisions import Revision

T = TypeVar("T")

_TIMEOUT_SECONDS = 30
_ERRORS: dict[int, type[errors.TailraceError]] = {
    401: errors.UnauthorizedError,
    403: errors.ForbiddenError,
    404: errors.NotFoundError,
    409: errors.ConflictError,
    413: errors.TooLargeError,
    422: errors.InputError,
}


class Remote:
    def __init__(self, url: str, token: str | None) -> None:
        """`url` may be the one that the server printed, with its token."""
        try:
            parts = urlsplit(url)
        except ValueError as error:
            raise errors.UsageError(f"the server's address is not a URL: {error}") from error
        if parts.scheme not in ("http", "https") or not parts.netloc:
            raise errors.UsageError("give the server's address as https://host/path")
        self.url = f"{parts.scheme}://{parts.netloc}{parts.path.rstrip('/')}"
        self._token = (token or parse_qs(parts.query).get("token", [""])[0]).strip()
        if not (self._token.isascii() and self._token.isprintable()):
            raise errors.UsageError("the token has characters that no token has; copy it again")

    def profile(self, name: str, revision: int | None = None) -> Profile:
        suffix = f"/revisions/{revision}" if revision else ""
        answer = self._read(dict[str, Any], self._call("GET", name, suffix))
        return self._read(Profile, answer.get("profile"))

    def history(self, name: str) -> list[Revision]:
        return self._read(list[Revision], self._call("GET", name, "/revisions"))

    def publish(self, profile: Profile, base: int, note: str) -> Revision:
        body = {"profile": plain(profile), "base_revision": base, "note": note}
        return self._read(Revision, self._call("POST", profile.name, "/revisions", body))

    def _call(self, method: str, site: str, suffix: str, body: Any = None) -> Any:
        url = f"{self.url}/api/v1/sites/{quote(site.lower(), safe='')}{suffix}"
        headers = {"Authorization": f"Bearer {self._token}"} if self._token else {}
        try:
            response = httpx.request(
                method, url, json=body, headers=headers, timeout=_TIMEOUT_SECONDS
            )
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            raise errors.UnavailableError(
                f"cannot reach {self.url}: {error}; check the address, and that the server runs"
            ) from error
        try:
            answer = response.json()
            if response.is_success:
                return answer
            raise _ERRORS.get(response.status_code, errors.UnavailableError)(answer["message"])
        except (ValueError, KeyError, TypeError) as error:
            raise errors.UnavailableError(
                f"{self.url} answered {response.status_code}, but not as Tailrace does; check the "
                "address and its path"
            ) from error

    def _read(self, kind: type[T], answer: Any) -> T:
        try:
            return TypeAdapter(kind).validate_python(answer)
        except ValidationError as error:
            raise errors.UnavailableError(
                f"cannot understand the answer of {self.url}; it may run a newer Tailrace"
            ) from error
