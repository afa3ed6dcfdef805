"""Runs the chosen parts in turn, several times over, and prints the table."""

import argparse
import tempfile
from contextlib import ExitStack
from pathlib import Path

from . import bad_days, delivery, large, orders, publishing, report
from .rig import Rig

HEADLINE = [delivery.backlog, delivery.spread, delivery.latency, orders.orders, delivery.slow]
WIDE = [
    delivery.idle,
    delivery.shapes,
    delivery.burst,
    delivery.email,
    orders.requests,
    orders.overload,
    publishing.publish,
]
BAD = [bad_days.snapshot, bad_days.crowd, bad_days.hanging, bad_days.replay]
LONG = [large.large, large.failures, large.destinations, publishing.soak]
GROUPS = {"headline": HEADLINE, "wide": WIDE, "bad": BAD, "long": LONG}
PARTS = GROUPS | {part.__name__: [part] for group in GROUPS.values() for part in group}


def main() -> None:
    parser = argparse.ArgumentParser(prog="bench/run")
    parser.add_argument(
        "parts", nargs="*", default=["headline"], metavar="PART", help=", ".join(PARTS)
    )
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--chart", type=Path, help="write the headline rates to this SVG file")
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - set(PARTS):
        parser.error(f"there is no part {unknown.pop()}")

    results: report.Results = {}
    with ExitStack() as stack:
        rig = Rig(
            Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="outboxd-bench-"))), stack
        )
        for _ in range(arguments.runs):
            for part in (part for name in arguments.parts for part in PARTS[name]):
                for work, name, value in part(rig):
                    print(f"{work}: {name} {report.number(value)}", flush=True)
                    results.setdefault(work, {}).setdefault(name, []).append(value)
    print(f"\n{report.table(results)}")
    if arguments.chart:
        arguments.chart.write_text(report.chart(results))


main()
