"""Receives outboxd's webhooks: verifies each signature, drops repeats and prints the rest."""

import argparse
import base64
import hmac
import json
import threading
import time
from email.message import Message
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

TOLERANCE_SECONDS = 5 * 60
MAX_BODY_BYTES = 2 * 1024 * 1024


def signing_key(secret: str) -> bytes:
    prefix, _, encoded = secret.partition("_")
    if prefix != "whsec" or not encoded:
        raise argparse.ArgumentTypeError("must be the destination's secret: whsec_...")
    return base64.b64decode(encoded, validate=True)


def is_authentic(key: bytes, headers: Message, body: bytes) -> bool:
    timestamp = headers.get("webhook-timestamp", "")
    if not timestamp.isdecimal() or abs(time.time() - float(timestamp)) > TOLERANCE_SECONDS:
        return False
    signed = f"{headers['webhook-id']}.{timestamp}.".encode() + body
    expected = b"v1," + base64.b64encode(hmac.digest(key, signed, "sha256"))
    # There are two signatures while a secret is being rotated.
    signatures = headers.get("webhook-signature", "").encode().split()
    return any(hmac.compare_digest(expected, signature) for signature in signatures)


class Receiver(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self, key: bytes, port: int) -> None:
        super().__init__(("127.0.0.1", port), Handler)
        self.key = key
        self.lock = threading.Lock()
        self.seen: set[str] = set()

    def handle_once(self, event_id: str, body: bytes) -> None:
        # In production, insert the id under a unique index, in the transaction that does the work.
        with self.lock:
            if event_id not in self.seen:
                print(json.dumps(json.loads(body)), flush=True)
                self.seen.add(event_id)


class Handler(BaseHTTPRequestHandler):
    server: Receiver
    timeout = 15

    def do_POST(self) -> None:
        self.send_response_only(self.receive())
        self.end_headers()

    def receive(self) -> HTTPStatus:
        length = self.headers.get("content-length", "")
        if not length.isdecimal() or int(length) > MAX_BODY_BYTES:
            return HTTPStatus.BAD_REQUEST
        body = self.rfile.read(int(length))
        if not is_authentic(self.server.key, self.headers, body):
            self.log_error("refused: the signature is wrong or too old")
            return HTTPStatus.UNAUTHORIZED
        self.server.handle_once(self.headers["webhook-id"], body)
        # A repeat gets a 2xx too, or it would be sent yet again.
        return HTTPStatus.NO_CONTENT


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("key", metavar="SECRET", type=signing_key, help="the destination's secret")
    parser.add_argument("port", metavar="PORT", type=int, nargs="?", default=9000)
    arguments = parser.parse_args()
    try:
        with Receiver(arguments.key, arguments.port) as receiver:
            print(f"Listening on http://127.0.0.1:{receiver.server_port}", flush=True)
            receiver.serve_forever()
    except (OSError, OverflowError) as error:
        parser.exit(1, f"cannot listen on port {arguments.port}: {error}\n")
    except KeyboardInterrupt:
        pass
