"""Delivering on a bad day: an old snapshot, thousands of slow receivers, or a long replay."""

import time
from collections.abc import Iterator
from functools import partial

import psycopg

from .delivery import LATENCY, PUBLISH_ONE, drain, median_latency
from .large import FAIL_UP_TO
from .outboxd import Outboxd, outboxd
from .receivers import Arrivals, Hanging, Webhooks, listening
from .report import Figures
from .rig import Rig, peak_memory_mb, wait_until

SHAPES = [("a key each", 100_000, None), ("100 keys", 100_000, 100), ("one key", 50_000, 1)]


def snapshot(rig: Rig) -> Figures:
    """The same work on a new database, and after 1,000,000 events that vacuum may not remove."""

    def measure(box: Outboxd, name: str) -> Figures:
        box.call("PATCH", path, {"url": f"{rig.http}/hook"})
        for shape, count, keys in SHAPES:
            box.publish(count, keys=keys)
            yield f"Old snapshot: drain, {shape}, /s", name, drain(box, count)[0]
        with listening(Webhooks) as (address, arrivals), box.worker():
            box.call("PATCH", path, {"url": f"http://{address}/hook"})
            yield f"Old snapshot: {LATENCY}", name, median_latency(box.url, PUBLISH_ONE, arrivals)

    with outboxd(rig) as box, psycopg.connect(box.url) as backup:
        path = f"/v1/destinations/{box.add_destination(url=f'{rig.http}/hook')}"
        yield from measure(box, "with none")
        backup.isolation_level = psycopg.IsolationLevel.REPEATABLE_READ
        backup.execute("SELECT pg_current_xact_id()")
        box.call("PATCH", path, {"url": f"{rig.http}/hook"})
        for count, keys in [(600_000, None), (200_000, 100), (200_000, 1)]:
            box.publish(count, keys=keys)
            drain(box, count)
        yield from measure(box, "outboxd")


def waits_ms(box: Outboxd, arrivals: Arrivals, seconds: float) -> Iterator[float]:
    """How long each of a trickle of events takes to reach a healthy destination."""
    end = time.perf_counter() + seconds
    while (began := time.perf_counter()) < end:
        box.db.execute("SELECT outbox.publish('healthy', '{}')")
        yield (arrivals.get(timeout=60) - began) * 1000
        time.sleep(0.1)


def crowd(rig: Rig) -> Figures:
    for delay in [2, 12]:
        with (
            listening(partial(Webhooks, delay=delay)) as (slow, slow_arrivals),
            listening(Webhooks) as (healthy, arrivals),
            outboxd(rig) as box,
        ):
            box.add_destination(url=f"http://{healthy}/hook", event_types=["healthy"])
            for _ in range(6000):
                box.add_destination(url=f"http://{slow}/hook", event_types=["order.*"])
            box.publish(64)
            with box.worker() as worker:
                slowest, memory = max(waits_ms(box, arrivals, 30)), peak_memory_mb(worker)
            delivered = box.one("SELECT count(*) FROM outbox.history WHERE destination > 1")
            work = f"6,000 destinations that answer in {delay} s"
            yield f"{work}: slowest for a healthy one, ms", "outboxd", slowest
            yield f"{work}: delivered", "outboxd", delivered
            yield f"{work}: repeated", "outboxd", slow_arrivals.qsize() - delivered
            yield f"{work}: peak memory, MB", "outboxd", memory


def hanging(rig: Rig) -> Figures:
    with (
        listening(Hanging) as (address, _),
        listening(Webhooks) as (healthy, arrivals),
        outboxd(rig) as box,
    ):
        box.add_destination(url=f"http://{healthy}/hook", event_types=["healthy"])
        for _number in range(1500):
            box.add_destination(
                url=f"http://{address}/hook", event_types=["order.*"], timeout_ms=5000
            )
        box.publish(1, size=1024 * 1024 - 32)
        with box.worker() as worker:
            slowest, memory = max(waits_ms(box, arrivals, 20)), peak_memory_mb(worker)
        work = "1 MiB to 1,500 hanging destinations"
        yield f"{work}: peak memory, MB", "outboxd", memory
        yield f"{work}: slowest for a healthy one, ms", "outboxd", slowest


def replay(rig: Rig) -> Figures:
    with listening(partial(Webhooks, delay=0.1)) as (address, arrivals), outboxd(rig) as box:
        box.add_destination(url=f"http://{address}/hook")
        box.publish(20_000)
        box.db.execute(FAIL_UP_TO, {"seq": 20_000})
        box.command("deliveries", "replay", "--state", "failed", "--yes")
        with box.worker():
            wait_until(lambda: arrivals.qsize() > 1000)
            began = time.perf_counter()
            box.db.execute("SELECT outbox.publish('order.created', '{}')")
            wait_until(lambda: box.one("SELECT true FROM outbox.history WHERE event_seq > 20000"))
            took = time.perf_counter() - began
        yield "A new event behind a replay of 20,000 to a 100 ms receiver, s", "outboxd", took
