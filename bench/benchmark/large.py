"""Large databases: millions of deliveries, or 50,000 destinations."""

import statistics
import subprocess
import time
import urllib.request
from collections.abc import Callable
from functools import partial

from .delivery import drain
from .outboxd import BINARY, Outboxd, outboxd
from .report import Figures
from .rig import Rig, first_line, peak_memory_mb

HISTORY = """
    WITH old AS (
        INSERT INTO outbox.events (id, published_at, type, key, destinations, data)
        SELECT (left(outbox.first_uuid_at(at)::text, 15) || substr(gen_random_uuid()::text, 16))
                   ::uuid,
               at, CASE WHEN n % 100000 = 0 THEN 'invoice.paid' ELSE 'order.created' END,
               'old-' || n, '{1}', '{"n": 1}'
        FROM generate_series(1, 5000000) n,
             LATERAL (SELECT now() - (5000001 - n) * interval '400 ms' AS at) moment
        RETURNING seq, published_at AS at)
    INSERT INTO outbox.history (destination, event_seq, published_at, finished_at, last_attempt_at,
                                state, attempt_count, last_duration_ms, last_status)
    SELECT 1, seq, at, at, at, 'delivered', 1, 1, 204 FROM old"""
# As a worker would have, this also moves the destination's position past them.
FAIL_UP_TO = """
    WITH moved AS (UPDATE outbox.positions SET mark.after = %(seq)s, mark.head = %(seq)s)
    UPDATE outbox.queue SET state = 'failed', line = 'due', attempt_count = 1, tries = 1,
        last_attempt_at = now(), last_duration_ms = 1, last_status = 404, last_error = 'status'
    WHERE event_seq <= %(seq)s"""
COPY_DESTINATION = """
    WITH made AS (
        INSERT INTO outbox.destinations (definition)
        SELECT definition || jsonb_build_object('name', 'shop-' || n)
        FROM outbox.destinations, generate_series(2, 50000) n RETURNING number),
    gates AS (INSERT INTO outbox.gates (destination) SELECT number FROM made),
    places AS (INSERT INTO outbox.positions (destination) SELECT number FROM made)
    INSERT INTO outbox.subscriptions
    SELECT root, number, patterns FROM outbox.subscriptions, made"""
STILL_FAILED = """
    SELECT state = 'failed' FROM outbox.queue WHERE destination = 1 AND event_seq = 5190000"""


def milliseconds(work: Callable[[], object]) -> float:
    def once() -> float:
        began = time.perf_counter()
        work()
        return (time.perf_counter() - began) * 1000

    return statistics.median(once() for _ in range(3))


def logged_in(box: Outboxd) -> urllib.request.OpenerDirector:
    browser = urllib.request.build_opener(urllib.request.HTTPCookieProcessor())
    browser.open(f"{box.address}/console/login", f"key={box.key}".encode())
    return browser


def reads(box: Outboxd, destination: str) -> Figures:
    event = box.one("SELECT id FROM outbox.events WHERE seq = 2500000")
    filters = [
        f"state={state}"
        for state in ["pending", "held", "delivering", "delivered", "failed", "discarded"]
    ]
    filters += [
        "limit=1000",
        f"destination={destination}",
        "type=order.created",
        "type=invoice.paid",
        "key=old-7",
    ]
    filters += [
        f"event={event}",
        "last_status=404",
        "last_status=500",
        "last_error=timeout",
        "since=2h",
        "until=12d",
    ]
    filters += [
        "state=failed&type=order.created",
        "state=delivered&since=12d&until=11d",
        "state=failed&until=12d",
    ]
    paths = [f"/v1/deliveries?{query}" for query in filters]
    paths += [
        "/v1/deliveries/dlv_5100000_1",
        "/v1/stats",
        "/v1/events?type=invoice.paid",
        "/v1/events?until=12d",
    ]
    count = {"filter": {"state": "failed"}, "dry_run": True}
    commands = [
        "status",
        "deliveries list",
        "deliveries list --state failed",
        "deliveries show dlv_5100000_1",
    ]

    browser = logged_in(box)
    pages = [
        "",
        "/failures",
        "/deliveries",
        "/deliveries?state=failed",
        "/deliveries/dlv_5100000_1",
        "/destinations",
    ]
    pages += [f"/destinations/{destination}", "/orders", "/products", "/audit"]

    def visit(page: str) -> None:
        assert "login" not in browser.open(f"{box.address}/console{page}").url

    timings = {
        "HTTP": {path: milliseconds(partial(box.call, "GET", path)) for path in paths}
        | {"dry run": milliseconds(partial(box.call, "POST", "/v1/deliveries/replay", count))},
        "command line": {
            line: milliseconds(partial(box.command, *line.split())) for line in commands
        },
        "console": {page: milliseconds(partial(visit, page)) for page in pages},
    }
    for interface, times in timings.items():
        print("".join(f"    {took:7.1f} ms  {what}\n" for what, took in times.items()), end="")
        yield (
            f"Large: slowest of {len(times)} reads, {interface}, ms",
            "outboxd",
            max(times.values()),
        )


def export(box: Outboxd, state: str, count: int) -> float:
    arguments = [str(BINARY), "deliveries", "export", "--state", state]
    with (box.rig.folder / "export").open("w+") as file:
        began = time.perf_counter()
        subprocess.run(arguments, env=box.env, stdout=file, check=True)
        rate = count / (time.perf_counter() - began)
        file.seek(0)
        assert sum(1 for _ in file) == count
    return rate


def large(rig: Rig) -> Figures:
    with outboxd(rig) as box:
        destination = box.add_destination()
        box.db.execute(HISTORY)
        box.publish(1_000_000)
        box.db.execute(FAIL_UP_TO, {"seq": 5_200_000})
        box.settle()
        yield from reads(box, destination)
        for state, count in [("failed", 200_000), ("pending", 800_000)]:
            yield f"Large: export {state} deliveries, /s", "outboxd", export(box, state, count)

        began = time.perf_counter()
        with rig.running(
            BINARY, "deliveries", "replay", "--state", "failed", "--yes", env=box.env
        ) as replay:
            memory = 0.0
            while box.one(STILL_FAILED):
                memory = peak_memory_mb(replay)
                time.sleep(0.05)
            first_line(replay)
        yield "Large: replay 200,000, s", "outboxd", time.perf_counter() - began
        yield "Large: peak memory of that replay, MB", "outboxd", memory

        rate, memory = drain(box, 1_000_000)
        yield "Large: drain 1,000,000, /s", "outboxd", rate
        yield "Large: peak memory in that drain, MB", "outboxd", memory
        yield (
            "Large: export delivered deliveries, /s",
            "outboxd",
            export(box, "delivered", 6_000_000),
        )


def status(box: Outboxd, label: str) -> Figures:
    box.settle()
    yield f"`status` with {label}, ms", "outboxd", milliseconds(partial(box.command, "status"))
    browser = logged_in(box)
    overview = milliseconds(lambda: browser.open(f"{box.address}/console").read())
    yield f"The console's overview with {label}, ms", "outboxd", overview


def failures(rig: Rig) -> Figures:
    with outboxd(rig) as box:
        box.add_destination()
        box.publish(5_000_010, size=32)
        box.db.execute(FAIL_UP_TO, {"seq": 5_000_000})
        yield from status(box, "5,000,000 failed")


def destinations(rig: Rig) -> Figures:
    with outboxd(rig) as box:
        box.add_destination()
        box.db.execute(COPY_DESTINATION)
        box.publish(2)
        yield from status(box, "50,000 destinations")
