"""Requests over HTTP, driven by wrk."""

import json
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import psycopg

from .outboxd import Outboxd, outboxd
from .report import Figures
from .rig import BENCH, Rig, first_line, free_port, output, peak_memory_mb, wait_until

SECONDS = 8
# For the baseline's compiler, and for both sides' connections and prepared statements.
WARM_UP = 2


@dataclass
class Load:
    answered: int
    refused: int
    broken: int
    seconds: float
    p99_ms: float

    def rate(self) -> float:
        assert self.refused == self.broken == 0, self
        return self.answered / self.seconds


def wrk(
    address: str, key: str, *load: object, connections: int = 64, seconds: int = SECONDS
) -> Load:
    options = [
        "-t1",
        f"-c{connections}",
        f"-d{seconds}s",
        "--timeout=30s",
        "-s",
        BENCH / "load.lua",
    ]
    return Load(**json.loads(output("wrk", *options, address, "--", key, *load).splitlines()[-1]))


@contextmanager
def shop(rig: Rig) -> Iterator[Outboxd]:
    """1,000 products and one destination. As with the baseline, nothing sends what is queued."""
    with outboxd(rig) as box:
        box.add_destination()
        box.add_products(1000)
        box.db.execute("CHECKPOINT")
        yield box


def place(
    box: Outboxd, skus: int, lines: int = 1, connections: int = 64, seconds: int = SECONDS
) -> Load:
    count = "SELECT count(*) FROM outbox_shop.orders"
    before = box.one(count)
    load = wrk(
        box.address, box.key, "orders", skus, lines, connections=connections, seconds=seconds
    )
    # wrk does not wait for its last requests, which must not count toward the next load.
    time.sleep(0.3)
    assert 0 <= box.one(count) - before - (load.answered - load.refused) <= connections, (
        "answers and orders differ"
    )
    return load


def baseline(rig: Rig, skus: int, lines: int = 1, connections: int = 64) -> Load:
    url, port = rig.fresh_database(), free_port()
    with psycopg.connect(url, autocommit=True) as connection:
        connection.execute((BENCH / "peers/orders-schema.sql").read_bytes())
        connection.execute("CHECKPOINT")
    with rig.running("node", BENCH / "peers/orders.mjs", url, port, env={"POOL": "4"}) as peer:
        first_line(peer)
        address = f"http://127.0.0.1:{port}"
        wrk(address, "none", "orders", skus, lines, connections=connections, seconds=WARM_UP)
        return wrk(address, "none", "orders", skus, lines, connections=connections)


def compare(rig: Rig, work: str, skus: int, lines: int = 1, connections: int = 64) -> Figures:
    loads = {"baseline": baseline(rig, skus, lines, connections)}
    with shop(rig) as box:
        place(box, skus, lines, connections, seconds=WARM_UP)
        loads["outboxd"] = place(box, skus, lines, connections)
    for name, load in loads.items():
        yield f"{work}, /s", name, load.rate()
        yield f"{work}, p99 ms", name, load.p99_ms


def orders(rig: Rig) -> Figures:
    yield from compare(rig, "Orders over 1,000 products", 1000)
    yield from compare(rig, "Orders of one product", 1)
    yield from compare(rig, "Orders from one client", 1000, connections=1)


def requests(rig: Rig) -> Figures:
    yield from compare(rig, "Orders of 10 lines", 1000, lines=10)
    yield from compare(rig, "Orders of 100 lines", 1000, lines=100)
    with shop(rig) as box:
        place(box, 1000)
        ids = rig.folder / "ids"
        ids.write_text(box.one("SELECT string_agg(id || E'\\n', '') FROM outbox_shop.orders"))
        for step in ["confirm", "cancel"]:
            yield (
                f"Orders, {step}, /s",
                "outboxd",
                wrk(box.address, box.key, "steps", step, ids, seconds=3).rate(),
            )
        yield (
            "Repeats of a stored key, /s",
            "outboxd",
            wrk(box.address, box.key, "repeats", seconds=4).rate(),
        )
        yield (
            "POST /v1/events, /s",
            "outboxd",
            wrk(box.address, box.key, "events", seconds=4).rate(),
        )
    with shop(rig) as box, box.worker():
        before = rig.arrivals()
        load = place(box, 1000)
        yield "Orders while their webhooks are delivered, /s", "outboxd", load.rate()
        yield (
            "Webhooks delivered meanwhile, /s",
            "outboxd",
            (rig.arrivals() - before) / load.seconds,
        )
        wait_until(box.is_drained)


def overload(rig: Rig) -> Figures:
    """Far more clients at once than the API's queue has room for."""
    with shop(rig) as box:
        load = place(box, 1000, connections=15_000)
        yield (
            "15,000 clients at once: orders, /s",
            "outboxd",
            (load.answered - load.refused) / load.seconds,
        )
        yield "15,000 clients at once: 503s, /s", "outboxd", load.refused / load.seconds
        yield "15,000 clients at once: peak memory, MB", "outboxd", peak_memory_mb(box.api)
