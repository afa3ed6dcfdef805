"""outboxd, as the release binary with default settings, on a fresh database."""

import json
import os
import urllib.request
import uuid
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from typing import Any

import psycopg

from .rig import BENCH, Process, Rig, first_line, output

BINARY = os.environ.get("OUTBOXD_BENCH_BINARY", BENCH.parent / "target/release/outboxd")


class Outboxd:
    def __init__(self, rig: Rig, stack: ExitStack) -> None:
        self.rig = rig
        self.url = rig.fresh_database()
        self.env = {
            "DATABASE_URL": self.url,
            "OUTBOXD_LISTEN": "127.0.0.1:0",
            "OUTBOXD_ALLOW_NETWORKS": "127.0.0.1",
            "OUTBOXD_CA_FILE": str(rig.folder / "ca.pem"),
        }
        self.command("migrate")
        self.key = self.command("keys", "create", "--role", "admin", "--name", "bench").strip()
        self.db = stack.enter_context(psycopg.connect(self.url, autocommit=True))
        self.api = stack.enter_context(rig.running(BINARY, "api", env=self.env))
        self.address = first_line(self.api).split()[-1]

    def command(self, *arguments: str) -> str:
        return output(BINARY, *arguments, env=self.env)

    def worker(self, **settings: str) -> AbstractContextManager[Process]:
        return self.rig.running(BINARY, "worker", env=self.env | settings)

    def call(self, method: str, path: str, body: object = None) -> Any:  # noqa: ANN401
        headers = {"Authorization": f"Bearer {self.key}", "Idempotency-Key": str(uuid.uuid4())}
        data = None if body is None else json.dumps(body).encode()
        with urllib.request.urlopen(
            urllib.request.Request(self.address + path, data, headers, method=method)
        ) as answer:
            return json.load(answer)

    def one(self, query: str, *parameters: object) -> Any:  # noqa: ANN401
        row = self.db.execute(query.encode(), parameters or None).fetchone()
        return row and row[0]

    def add_destination(self, **fields: object) -> str:
        defaults = {"name": str(uuid.uuid4())} | (
            {} if fields.get("kind") == "email" else {"url": f"{self.rig.http}/hook"}
        )
        return str(self.call("POST", "/v1/destinations", defaults | fields)["id"])

    def add_products(self, count: int) -> None:
        for number in range(1, count + 1):
            self.call(
                "PUT",
                f"/v1/products/SKU-{number}",
                {"name": "Product", "price": 1250, "currency": "EUR"},
            )
            self.call(
                "POST",
                f"/v1/products/SKU-{number}/adjustments",
                {"delta": 1_000_000_000, "reason": "stock"},
            )

    def publish(
        self,
        count: int,
        size: int = 400,
        keys: int | None = None,
        event_type: str = "order.created",
    ) -> None:
        """Events of about `size` bytes, with a key each unless `keys` says how many there are."""
        self.one(
            """SELECT count(outbox.append(types, keys, payloads)) FROM (
                   SELECT array_agg(%s::text) types, array_agg('key-' || n %% %s) keys,
                          array_agg(json_build_object('n', n, 'note', (
                              SELECT string_agg(md5(n || '.' || part), '')
                              FROM generate_series(1, %s) part))) payloads
                   FROM generate_series(1, %s) n GROUP BY n / 500 ORDER BY n / 500) batches""",
            event_type,
            keys or count,
            size // 32,
            count,
        )

    def settle(self) -> None:
        """As the peers do before their clock starts."""
        self.db.execute("VACUUM ANALYZE")
        self.db.execute("CHECKPOINT")

    def is_drained(self) -> bool:
        """Under an old snapshot, asking the queue itself would take longer than a drain."""
        return not self.one(
            """SELECT true FROM outbox.positions
               WHERE next_at IS NOT NULL OR (mark).after < (SELECT max(seq) FROM outbox.events)
               LIMIT 1"""
        )


@contextmanager
def outboxd(rig: Rig) -> Iterator[Outboxd]:
    """Each use ends with `outboxd verify`."""
    with ExitStack() as stack:
        instance = Outboxd(rig, stack)
        yield instance
        instance.command("verify")
