"""How many requests are worked on at once. A text takes up to 200 times its size as a tree."""

from collections.abc import Collection
from contextlib import AsyncExitStack
from dataclasses import dataclass, field

import anyio
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from tailrace_configurator.documents.tree import LARGE_TEXT

MOST_WAITING = 32


@dataclass
class Admission:
    """Large requests take turns, and small ones have a queue of their own, so that typing in a
    form never waits for another user's large file."""

    app: ASGIApp
    exempt: Collection[str]
    """Paths that limit their own work."""
    large: anyio.Semaphore = field(default_factory=lambda: anyio.Semaphore(1))
    small: anyio.Semaphore = field(default_factory=lambda: anyio.Semaphore(4))

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope.get("path", "").removeprefix(scope.get("root_path", "")) in self.exempt:
            await self.app(scope, receive, send)
            return
        received = 0

        # A turn runs from the body's last byte to the answer's first, so a slow client holds none.
        async def receive_in_turn() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            if message["type"] == "http.request" and not message.get("more_body"):
                queue = self.large if received > LARGE_TEXT else self.small
                if queue.statistics().tasks_waiting >= MOST_WAITING:
                    raise HTTPException(503, "the server is busy; try again in a minute")
                await turn.enter_async_context(queue)
            return message

        async def send_after_turn(message: Message) -> None:
            await turn.aclose()
            await send(message)

        async with AsyncExitStack() as turn:
            await self.app(scope, receive_in_turn, send_after_turn)
