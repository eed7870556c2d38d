"""Which clients are caught."""

import importlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from importlib.util import find_spec
from types import ModuleType

from . import for_aiohttp, for_http_client, for_httpx, for_threads
from .exchange import Switch
from .for_sockets import guarding_sockets
from .patch import Patch


@contextmanager
def catching_requests(switch: Switch) -> Iterator[None]:
    """Send the requests of every installed client to the switch's recorder, whenever it has one."""
    with ExitStack() as stack:
        for patch in _patches(switch):
            stack.enter_context(patch.applied())
        stack.enter_context(guarding_sockets(switch))
        yield


def _patches(switch: Switch) -> Iterator[Patch]:
    for name in ("urllib3", "httplib2"):  # Their connections are found among the subclasses of `http.client`'s.
        _installed(name)
    yield from for_http_client.patches(switch)
    for name in ("httpcore", "httpcore2"):
        if httpcore := _installed(name):
            yield from for_httpx.pool_patches(switch, httpcore)
    if curl := _installed("httpx_curl_cffi"):
        yield from for_httpx.transport_patches(switch, curl.CurlTransport, curl.AsyncCurlTransport)
    if find_spec("httpx") and (reqwest := _installed("pyreqwest.compatibility.httpx")):
        yield from for_httpx.transport_patches(switch, reqwest.SyncHttpxTransport, reqwest.HttpxTransport)
    if aiohttp := _installed("aiohttp"):
        yield from for_aiohttp.patches(switch, aiohttp)
    yield from for_threads.patches(switch)


def _installed(name: str) -> ModuleType | None:
    return importlib.import_module(name) if find_spec(name.partition(".")[0]) else None
