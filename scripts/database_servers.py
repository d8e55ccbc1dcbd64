"""Real PostgreSQL and MariaDB or MySQL on loopback, for tests and benchmarks."""

import os
import secrets
import shutil
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import psycopg
import pymysql
from servers import START_SECONDS, free_port

USER = "nobody" if os.geteuid() == 0 else None
"""Neither server runs as root."""


@dataclass(frozen=True)
class Server:
    scheme: str
    port: int
    connect: Callable[..., Any]
    """As its administrator. It takes a database's name."""

    def run(self, database: str, *statements: str) -> None:
        with self.connect(database) as connection, connection.cursor() as cursor:
            for statement in statements:
                cursor.execute(statement)

    def url(self, user: str, password: str, database: str) -> str:
        return f"{self.scheme}://{user}:{password}@127.0.0.1:{self.port}/{database}"


def program(*names: str) -> str | None:
    places = [os.environ["PATH"], "/usr/sbin", *map(str, Path("/usr/lib/postgresql").glob("*/bin"))]
    return next(filter(None, (shutil.which(name, path=os.pathsep.join(places)) for name in names)), None)


@contextmanager
def postgres() -> Iterator[Server]:
    port, password = free_port(), secrets.token_hex()

    def connect(database: str) -> Any:
        return psycopg.connect(f"postgresql://admin:{password}@127.0.0.1:{port}/{database}", autocommit=True)

    with _folder() as home:
        (home / "password").write_text(password)
        setup = [program("initdb"), "-D", "data", "-U", "admin", "--pwfile=password", "-A", "scram-sha-256"]
        serve = [program("postgres"), "-D", "data", "-p", port, "-h", "127.0.0.1", "-k", "", "-F"]
        with _serving([*setup, "-N", "-E", "UTF8", "--no-locale"], serve, home, partial(connect, "postgres")):
            yield Server("postgresql", port, connect)


@contextmanager
def mysql() -> Iterator[Server]:
    port = free_port()
    with _folder() as home:
        place = ["--no-defaults", f"--datadir={home / 'data'}"]
        serve = [program("mariadbd", "mysqld"), *place, f"--socket={home / 'socket'}"]
        setup: list[Any] = [*serve, "--initialize-insecure"]
        if installer := program("mariadb-install-db"):
            setup = [
                installer,
                *place,
                "--auth-root-authentication-method=normal",
                "--skip-test-db",
                "--force",
            ]

        def connect(database: str) -> Any:
            return pymysql.connect(
                unix_socket=str(home / "socket"),
                user="root",
                database=database,
                autocommit=True,
                charset="utf8mb4",
            )

        with _serving(
            setup, [*serve, "--bind-address=127.0.0.1", f"--port={port}"], home, partial(connect, "mysql")
        ):
            yield Server("mysql", port, connect)


@contextmanager
def _folder() -> Iterator[Path]:
    with TemporaryDirectory() as home:
        if USER:
            shutil.chown(home, USER)
        yield Path(home)


@contextmanager
def _serving(setup: list[Any], serve: list[Any], home: Path, connect: Callable[[], Any]) -> Iterator[None]:
    subprocess.run(setup, cwd=home, user=USER, check=True, capture_output=True)
    deadline = time.monotonic() + START_SECONDS
    with (
        (home / "log").open("wb") as log,
        subprocess.Popen(list(map(str, serve)), cwd=home, user=USER, stdout=log, stderr=log) as process,
    ):
        try:
            while process.poll() is None and time.monotonic() < deadline:
                with suppress(psycopg.OperationalError, pymysql.OperationalError):
                    connect().close()
                    break
                time.sleep(0.05)
            else:
                raise RuntimeError(f"{serve[0]} did not start: {(home / 'log').read_text()[-2000:]}")
            yield
        finally:
            process.terminate()
