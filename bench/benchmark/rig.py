"""PostgreSQL, the receiver, and the processes under test."""

import os
import shutil
import socket
import subprocess
import time
import urllib.request
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path

import psycopg

BENCH = Path(__file__).resolve().parent.parent
Process = subprocess.Popen[str]

NGINX = """
daemon off; master_process off; pid nginx.pid; error_log stderr;
events {{ worker_connections 16000; }}
http {{
    access_log off; keepalive_requests 100000000; client_max_body_size 2m; client_body_temp_path .;
    proxy_temp_path .; fastcgi_temp_path .; uwsgi_temp_path .; scgi_temp_path .;
    server {{
        listen 127.0.0.1:{http} backlog=8192; listen 127.0.0.1:{https} ssl;
        ssl_certificate server.pem; ssl_certificate_key server.key; ssl_protocols TLSv1.3;
        location / {{ return 204; }}
        location = /count {{ stub_status; }}
    }}
}}
"""


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


def wait_until(condition: Callable[[], object], pause: float = 0.01, patience: float = 600) -> None:
    deadline = time.monotonic() + patience
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError("the work did not finish")
        time.sleep(pause)


def output(*command: object, env: Mapping[str, str] | None = None, cwd: Path | None = None) -> str:
    arguments = [str(part) for part in command]
    done = subprocess.run(
        arguments, env=os.environ | dict(env or {}), cwd=cwd, text=True, capture_output=True
    )
    if done.returncode != 0:
        raise RuntimeError(f"{arguments[:3]} failed: {done.stdout[-2000:]}{done.stderr[-2000:]}")
    return done.stdout


def peak_memory_mb(process: Process) -> float:
    status = Path(f"/proc/{process.pid}/status").read_text()
    return int(status.split("VmHWM:")[1].split()[0]) / 1024


def cpu_seconds(pid: int) -> float:
    """Of a process's threads and its living children."""
    tasks = list(Path(f"/proc/{pid}/task").iterdir())
    own = sum(int((task / "schedstat").read_text().split()[0]) for task in tasks) / 1e9
    return own + sum(
        cpu_seconds(int(child))
        for task in tasks
        for child in (task / "children").read_text().split()
    )


class Rig:
    def __init__(self, folder: Path, stack: ExitStack) -> None:
        self.folder = folder
        self.programs = max(
            Path("/usr/lib/postgresql").glob("*/bin"),
            default=Path(shutil.which("initdb") or "").parent,
        )
        self.port, http, https = free_port(), free_port(), free_port()
        self.http, self.https = f"http://127.0.0.1:{http}", f"https://127.0.0.1:{https}"
        self.postgres = self._start_postgres(stack)
        self._make_certificates()
        (folder / "nginx.conf").write_text(NGINX.format(http=http, https=https))
        stack.enter_context(self.running("nginx", "-p", folder, "-c", "nginx.conf"))
        wait_until((folder / "nginx.pid").exists, patience=10)
        self._counts_read = 0

    @contextmanager
    def running(
        self, *command: object, env: Mapping[str, str] | None = None, user: str | None = None
    ) -> Iterator[Process]:
        with (self.folder / "log").open("a") as log:
            arguments, environment = [str(part) for part in command], os.environ | dict(env or {})
            process = subprocess.Popen(
                arguments,
                env=environment,
                user=user,
                cwd=self.folder,
                text=True,
                stdout=subprocess.PIPE,
                stderr=log,
            )
            try:
                yield process
            finally:
                # To PostgreSQL this means a fast shutdown, and to the others the usual one.
                process.send_signal(2)
                process.wait()

    def fresh_database(self) -> str:
        server = f"postgres://postgres@127.0.0.1:{self.port}"
        with psycopg.connect(f"{server}/postgres", autocommit=True) as connection:
            connection.execute("DROP DATABASE IF EXISTS bench WITH (FORCE)")
            connection.execute("CREATE DATABASE bench")
        (self.folder / "log").write_text("")
        return f"{server}/bench"

    def arrivals(self) -> int:
        """Requests that the receiver has had, less those that asked for this count."""
        self._counts_read += 1
        with urllib.request.urlopen(f"{self.http}/count") as status:
            return int(status.read().split()[9]) - self._counts_read

    def _start_postgres(self, stack: ExitStack) -> Process:
        data, user = self.folder / "data", "nobody" if os.geteuid() == 0 else None
        if user:
            shutil.chown(self.folder, user)
        initdb = [
            str(self.programs / "initdb"),
            "-D",
            str(data),
            "-U",
            "postgres",
            "-A",
            "trust",
            "-E",
            "UTF8",
            "--locale=C",
        ]
        subprocess.run(initdb, user=user, cwd=self.folder, check=True, capture_output=True)
        settings = [
            "fsync=on",
            "synchronous_commit=on",
            "shared_buffers=1GB",
            "max_wal_size=8GB",
            "unix_socket_directories=",
        ]
        options = [
            f"--{setting}"
            for setting in [*settings, "listen_addresses=127.0.0.1", f"port={self.port}"]
        ]
        postgres = stack.enter_context(
            self.running(self.programs / "postgres", "-D", data, *options, user=user)
        )
        ready = [str(self.programs / "pg_isready"), "-q", "-h", "127.0.0.1", "-p", str(self.port)]
        wait_until(lambda: subprocess.run(ready).returncode == 0, patience=30)
        return postgres

    def _make_certificates(self) -> None:
        new = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2"
        output(*f"{new} -subj /CN=authority -keyout ca.key -out ca.pem".split(), cwd=self.folder)
        server = "-CA ca.pem -CAkey ca.key -addext subjectAltName=IP:127.0.0.1"
        server += " -addext basicConstraints=CA:FALSE"
        output(
            *f"{new} -subj /CN=receiver -keyout server.key -out server.pem {server}".split(),
            cwd=self.folder,
        )


def first_line(process: Process) -> str:
    assert process.stdout
    return process.stdout.readline().strip()
