"""`outbox.publish`, driven by pgbench."""

import re
from concurrent.futures import ThreadPoolExecutor, wait

from .delivery import PEER
from .outboxd import Outboxd, outboxd
from .report import Figures
from .rig import Rig, first_line, output, peak_memory_mb, wait_until

DATA = "json_build_object('note', repeat(md5(random()::text), 12))"
EVENT = f"'invoice.paid', {DATA}, gen_random_uuid()::text"
PUBLISH = f"SELECT outbox.publish({EVENT})"


def pgbench(box: Outboxd, statement: str, *options: str) -> float:
    script = box.rig.folder / "script.sql"
    script.write_text(statement)
    result = output(
        box.rig.programs / "pgbench", "-n", "-M", "prepared", "-f", script, *options, box.url
    )
    return float(re.findall(r"tps = ([\d.]+)", result)[0])


def publish(rig: Rig) -> Figures:
    work, load = "Publishing by SQL from 32 connections, /s", ["-c32", "-T5"]
    with outboxd(rig) as box:
        box.add_destination()
        box.db.execute(
            "CREATE TABLE plain (id bigserial PRIMARY KEY, type text, key text, data json)"
        )
        insert = f"INSERT INTO plain (type, data, key) VALUES ({EVENT})"
        yield work, "a plain INSERT", pgbench(box, insert, *load)
        yield work, "outboxd", pgbench(box, PUBLISH, *load)
        # Starting the peer installs its schema.
        with rig.running("node", PEER, "graphile", "serve", box.url, rig.http) as peer:
            first_line(peer)
        add_job = f"SELECT FROM graphile_worker.add_job('hook', {DATA})"
        yield work, "Graphile Worker's add_job", pgbench(box, add_job, *load)
    with outboxd(rig) as box, box.worker():
        box.add_destination()
        rate = pgbench(box, PUBLISH, *load)
        yield "The same while a worker listens and delivers, /s", "outboxd", rate
        wait_until(box.is_drained)


def soak(rig: Rig) -> Figures:
    """Ten minutes at 1,000 events a second."""
    with outboxd(rig) as box, box.worker() as worker, ThreadPoolExecutor() as threads:
        box.add_destination()
        before = rig.arrivals()
        load = threads.submit(pgbench, box, PUBLISH, "-c4", "-T600", "-R1000")
        sizes = []
        while not wait([load], timeout=5).done:
            sizes.append(box.one("SELECT pg_total_relation_size('outbox.queue')") / 2**20)
        wait_until(box.is_drained)
        assert rig.arrivals() - before == box.one("SELECT count(*) FROM outbox.events")
        yield "Ten minutes of steady load, /s", "outboxd", load.result()
        yield "Queue table and indexes after five minutes, MB", "outboxd", sizes[len(sizes) // 2]
        yield "Queue table and indexes after ten minutes, MB", "outboxd", sizes[-1]
        yield "Worker's peak memory in ten minutes, MB", "outboxd", peak_memory_mb(worker)
