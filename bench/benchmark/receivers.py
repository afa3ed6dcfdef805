"""Receivers that nginx cannot be: ones that take their time, and a mail server."""

import asyncio
import queue
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import cast

Arrivals = queue.SimpleQueue[float]


class Receiver(asyncio.Protocol):
    def __init__(self, arrivals: Arrivals) -> None:
        self.arrivals = arrivals
        self.buffer = b""

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self.write = cast(asyncio.Transport, transport).write


class Webhooks(Receiver):
    def __init__(self, arrivals: Arrivals, delay: float = 0) -> None:
        super().__init__(arrivals)
        self.delay = delay

    def data_received(self, data: bytes) -> None:
        self.buffer += data
        head, _, body = self.buffer.partition(b"\r\n\r\n")
        if body and len(body) >= int(head.lower().split(b"content-length:")[1].split()[0]):
            self.buffer = b""
            self.arrivals.put(time.perf_counter())
            asyncio.get_running_loop().call_later(
                self.delay, self.write, b"HTTP/1.1 204 No Content\r\n\r\n"
            )


class Hanging(Receiver):
    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self.unread = cast(asyncio.Transport, transport)
        asyncio.get_running_loop().call_soon(self.unread.pause_reading)
        asyncio.get_running_loop().call_later(10, self.unread.abort)


class Mail(Receiver):
    in_message = False

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        super().connection_made(transport)
        self.write(b"220 ready\r\n")

    def data_received(self, data: bytes) -> None:
        self.buffer += data
        if self.buffer.endswith(b"\r\n.\r\n" if self.in_message else b"\r\n"):
            if self.in_message:
                self.arrivals.put(time.perf_counter())
            self.in_message, self.buffer = self.buffer == b"DATA\r\n", b""
            self.write(b"354 go on\r\n" if self.in_message else b"250 ok\r\n")


@contextmanager
def listening(receiver: Callable[[Arrivals], Receiver]) -> Iterator[tuple[str, Arrivals]]:
    """Gives the receiver's address, and the times at which messages arrive."""
    arrivals: Arrivals = queue.SimpleQueue()
    loop = asyncio.new_event_loop()
    server = loop.run_until_complete(
        loop.create_server(lambda: receiver(arrivals), "127.0.0.1", 0, backlog=4096)
    )
    thread = threading.Thread(target=loop.run_forever)
    thread.start()
    try:
        yield f"127.0.0.1:{server.sockets[0].getsockname()[1]}", arrivals
    finally:
        loop.call_soon_threadsafe(loop.stop)
        thread.join()
        server.close()
