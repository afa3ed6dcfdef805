"""Records a payment and publishes invoice.paid in one transaction: both happen, or neither.

It needs psycopg 3, and in DATABASE_URL the role that publish.sql creates.
"""

import argparse
import os

import psycopg
from psycopg.types.json import Json


def record_payment(connection: psycopg.Connection, invoice: int, amount: int) -> None:
    with connection.transaction():
        connection.execute(
            "INSERT INTO billing.payments (invoice, amount) VALUES (%s, %s)", (invoice, amount)
        )
        connection.execute(
            "SELECT outbox.publish(%s, %s, %s)",
            ("invoice.paid", Json({"invoice": invoice, "amount": amount}), f"invoice-{invoice}"),
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("invoice", type=int)
    parser.add_argument("amount", type=int, help="in minor units")
    arguments = parser.parse_args()
    url = os.environ.get("DATABASE_URL") or parser.error("set DATABASE_URL")
    try:
        with psycopg.connect(url, autocommit=True) as connection:
            record_payment(connection, arguments.invoice, arguments.amount)
    except psycopg.Error as error:
        parser.exit(1, f"{error}\n")
