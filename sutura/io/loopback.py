"""Running a web server that only this machine can reach."""

import asyncio
import signal
import socket
from collections.abc import Callable

from aiohttp import web

from sutura.errors import InputError

_LOOPBACK = "127.0.0.1"


def listen(port: int) -> tuple[socket.socket, str]:
    """A socket on loopback, and its address. Port 0 is any that is free."""
    try:
        listener = socket.create_server((_LOOPBACK, port))
    except OSError as error:
        raise InputError(f"port {port} cannot be used: {error.strerror}. Choose another.") from None
    return listener, f"http://{_LOOPBACK}:{listener.getsockname()[1]}"


def is_from_this_machine(request: web.Request) -> bool:
    """A site can point a name of its own at loopback, but cannot hide that name from the server."""
    return request.url.host in (_LOOPBACK, "localhost")


def answer_until_stopped(
    app: web.Application,
    listener: socket.socket,
    on_start: Callable[[], None],
    on_stop: Callable[[], None] | None = None,
) -> None:
    """Until Ctrl+C, or a request to terminate."""

    async def answer() -> None:
        stopped = asyncio.Event()
        for number in (signal.SIGINT, signal.SIGTERM):
            asyncio.get_running_loop().add_signal_handler(number, stopped.set)
        runner = web.AppRunner(app, shutdown_timeout=0.1)
        await runner.setup()
        await web.SockSite(runner, listener).start()
        on_start()
        await stopped.wait()
        if on_stop:
            on_stop()
        await runner.cleanup()

    asyncio.run(answer())
