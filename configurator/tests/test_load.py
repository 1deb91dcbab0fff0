"""A server that shares a login node's memory."""

import resource
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest


@pytest.mark.large
def test_large_requests_take_turns_under_a_memory_cap(serve):
    server, url = serve("--public")
    resource.prlimit(server.pid, resource.RLIMIT_AS, (2**30, 2**30))

    def parse(text):
        return httpx.post(f"{url}api/v1/parse", json={"text": text}, timeout=200)

    texts = [f"k{n}: [{'1,' * 900_000}]" for n in range(6)]
    with ThreadPoolExecutor(6) as pool:
        answers = [pool.submit(parse, text) for text in texts]
        assert parse("a: 1").json() == {"value": {"a": 1}}
        assert not all(answer.done() for answer in answers)
    for n, answer in enumerate(answers):
        assert answer.result().json() == {"value": {f"k{n}": [1] * 900_000}}
    assert parse("a: 2").json() == {"value": {"a": 2}}
