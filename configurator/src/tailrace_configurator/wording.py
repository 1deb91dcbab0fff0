"""A remedy names an option on the command line, and a field on the page."""

from contextvars import ContextVar

ON_PAGE = ContextVar("on_page", default=False)


def worded(*, command: str, page: str) -> str:
    return page if ON_PAGE.get() else command


def ask_for_values(names: list[str]) -> str:
    return worded(
        command="give " + " ".join(f"--set {name}=..." for name in names[:8]),
        page="fill in " + ", ".join(f"${name}" for name in names[:8]),
    )
