"""Delivering: backlogs of many shapes, latency when idle, and the cost of idling."""

import json
import statistics
import time
from collections.abc import Callable
from functools import partial

import psycopg

from .outboxd import Outboxd, outboxd
from .receivers import Arrivals, Mail, Webhooks, listening
from .report import Figures
from .rig import BENCH, Rig, cpu_seconds, first_line, output, peak_memory_mb, wait_until

PEER = BENCH / "peers/deliver.mjs"
PEER_TUNING = {"CONCURRENCY": "64", "BATCH": "500"}
FASTER_THAN_ANY_DRAIN = 150_000
LATENCY = "publish to arrival when idle, median ms"
PUBLISH_ONE = b"SELECT outbox.publish('order.created', %s, gen_random_uuid()::text)"


def drain(
    box: Outboxd, count: int, arrived: Callable[[], int] | None = None, **settings: str
) -> tuple[float, float]:
    """The rate from the worker's start until the last outcome is stored, and its peak memory."""
    arrived = arrived or box.rig.arrivals
    box.settle()
    expected, began = arrived() + count, time.perf_counter()
    with box.worker(**settings) as worker:
        # Asking takes processor time, so it is seldom done until the end is near.
        while (left := expected - arrived()) > 0:
            assert time.perf_counter() - began < 600, "the work did not finish"
            time.sleep(min(max(left / FASTER_THAN_ANY_DRAIN, 0.005), 0.5))
        wait_until(box.is_drained, pause=0.002)
        rate, memory = count / (time.perf_counter() - began), peak_memory_mb(worker)
    assert arrived() == expected, "something was sent twice"
    return rate, memory


def backlog(rig: Rig) -> Figures:
    for name, peer in [("Graphile Worker", "graphile"), ("pg-boss", "pg-boss")]:
        before = rig.arrivals()
        result = json.loads(
            output(
                "node",
                PEER,
                peer,
                "drain",
                rig.fresh_database(),
                rig.http,
                100_000,
                env=PEER_TUNING,
            )
        )
        assert rig.arrivals() - before == 100_000
        yield "Drain 100,000 webhooks, /s", name, result["per_second"]
        yield "Peak memory in that drain, MB", name, result["peak_rss_mb"]
    with outboxd(rig) as box:
        box.add_destination()
        box.publish(100_000)
        rate, memory = drain(box, 100_000)
    yield "Drain 100,000 webhooks, /s", "outboxd", rate
    yield "Peak memory in that drain, MB", "outboxd", memory


def drain_rate(
    rig: Rig,
    count: int,
    size: int = 400,
    keys: int | None = None,
    destinations: int = 1,
    **fields: object,
) -> float:
    with outboxd(rig) as box:
        for _ in range(destinations):
            box.add_destination(**fields)
        box.publish(count // destinations, size, keys)
        return drain(box, count)[0]


def spread(rig: Rig) -> Figures:
    yield "Drain 50,000 events of one key, /s", "outboxd", drain_rate(rig, 50_000, keys=1)
    yield "Drain 100,000 events of 100 keys, /s", "outboxd", drain_rate(rig, 100_000, keys=100)
    rate = drain_rate(rig, 100_000, destinations=1000)
    yield "Drain 100 events to each of 1,000 destinations, /s", "outboxd", rate


def shapes(rig: Rig) -> Figures:
    def rate(count: int, size: int = 400, destinations: int = 1, **fields: object) -> float:
        return drain_rate(rig, count, size, None, destinations, **fields)

    yield "Drain, ordering off, /s", "outboxd", rate(100_000, ordered=False)
    yield "Drain, 100-byte payloads, /s", "outboxd", rate(100_000, size=96)
    yield "Drain, 16 KB payloads, /s", "outboxd", rate(10_000, size=16 * 1024)
    yield "Drain, 256 KB payloads, /s", "outboxd", rate(1000, size=256 * 1024)
    yield "Drain, 10 destinations, /s", "outboxd", rate(100_000, destinations=10)
    yield "Drain over HTTPS, /s", "outboxd", rate(100_000, url=f"{rig.https}/hook")
    yield (
        "Drain through a body template, /s",
        "outboxd",
        rate(100_000, body='{"text": "{{ type }} {{ data.note }}"}'),
    )


def burst(rig: Rig) -> Figures:
    """The worker is running, and its plans were made while the queue was known to be empty."""
    with outboxd(rig) as box, box.worker():
        box.add_destination()
        for count in [5000, 10]:
            box.settle()
            box.publish(count)
            wait_until(box.is_drained)
        before = rig.arrivals()
        box.publish(100_000)
        began = time.perf_counter()
        wait_until(box.is_drained, pause=0.02)
        yield (
            "Drain a burst that meets an idle worker, /s",
            "outboxd",
            100_000 / (time.perf_counter() - began),
        )
        assert rig.arrivals() - before == 100_000


def slow(rig: Rig) -> Figures:
    with listening(partial(Webhooks, delay=0.1)) as (address, arrivals), outboxd(rig) as box:
        box.add_destination(url=f"http://{address}/hook", max_in_flight=1000)
        box.publish(100_000)
        yield (
            "Drain to a 100 ms receiver, 1,000 in flight, /s",
            "outboxd",
            drain(box, 100_000, arrivals.qsize)[0],
        )


def email(rig: Rig) -> Figures:
    with listening(Mail) as (address, arrivals), outboxd(rig) as box:
        parts = {
            "subject": "Order {{ data.n }}",
            "text": "{{ data.note }}",
            "html": "<p>{{ data.note }}</p>",
        }
        box.add_destination(
            kind="email",
            to="buyer{{ data.n }}@example.com",
            **parts,
            **{"from": "shop@example.com"},
        )
        box.publish(20_000)
        yield (
            "Emails, /s",
            "outboxd",
            drain(box, 20_000, arrivals.qsize, OUTBOXD_SMTP_URL=f"smtp://{address}")[0],
        )


def median_latency(url: str, statement: bytes, arrivals: Arrivals) -> float:
    """Timed from before a statement in this process until the receiver has the body."""
    samples = []
    with psycopg.connect(url, autocommit=True) as connection:
        for number in range(200):
            # Uneven, so that publishes do not fall into step with anyone's polling.
            time.sleep(0.02 + number * 7 % 31 / 1000)
            began = time.perf_counter()
            connection.execute(statement, [json.dumps({"n": number, "note": "x" * 400})])
            samples.append((arrivals.get(timeout=10) - began) * 1000)
    return statistics.median(samples[20:])


def latency(rig: Rig) -> Figures:
    work = LATENCY.capitalize()
    with listening(Webhooks) as (address, arrivals):
        url = rig.fresh_database()
        with rig.running(
            "node", PEER, "graphile", "serve", url, f"http://{address}", env=PEER_TUNING
        ) as peer:
            first_line(peer)
            yield (
                work,
                "Graphile Worker",
                median_latency(url, b"SELECT FROM graphile_worker.add_job('hook', %s)", arrivals),
            )
        with outboxd(rig) as box, box.worker():
            box.add_destination(url=f"http://{address}/hook")
            yield work, "outboxd", median_latency(box.url, PUBLISH_ONE, arrivals)


def idle(rig: Rig) -> Figures:
    for count, label in [(1, "1 destination"), (1000, "1,000 destinations")]:
        with outboxd(rig) as box, box.worker() as worker:
            for _ in range(count):
                box.add_destination()
            box.settle()
            time.sleep(2)
            pids = [worker.pid, box.api.pid, rig.postgres.pid]
            before = sum(map(cpu_seconds, pids))
            time.sleep(10)
            yield (
                f"Idle with {label}, PostgreSQL included, % of a core",
                "outboxd",
                (sum(map(cpu_seconds, pids)) - before) * 10,
            )
