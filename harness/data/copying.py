"""Copying a PostgreSQL or MySQL database's tables, in one read-only transaction."""

import json
import logging
import re
import time
import warnings
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import asdict, dataclass
from fnmatch import fnmatchcase
from pathlib import Path
from typing import IO, Any

import pyarrow as pa
import pyarrow.csv
import sqlalchemy as sa

from harness.config.settings import DataSettings
from harness.data.loaders.arrays import strings
from harness.data.loaders.progress import PAUSE_SECONDS
from harness.data.loaders.tables import BATCH_ROWS, ForeignKey, Keys
from harness.data.servers import Address
from runs.errors import HarnessError
from runs.wording import count, shorten

log = logging.getLogger("harness")

CONNECT_SECONDS, LOCK_SECONDS = 10, 30
BLOCK_BYTES = 4 * 2**20
NAMED = 5


@dataclass(frozen=True)
class Listed:
    schema: str
    table: str
    size: int
    """The server's estimate, in bytes."""
    is_view: bool
    name: str
    """In the copy."""


class Postgres:
    driver = "postgresql+psycopg"
    starting = (
        "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY",
        "SET LOCAL DateStyle = ISO",
        "SET LOCAL extra_float_digits = 3",
        f"SET LOCAL lock_timeout = '{LOCK_SECONDS}s'",
    )
    listing = """
        SELECT nspname, relname, COALESCE(
            (SELECT SUM(pg_table_size(relid)) FROM pg_partition_tree(c.oid)), pg_table_size(c.oid)),
            relkind = 'v'
        FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
        WHERE relkind IN ('r', 'p', 'v', 'm') AND NOT relispartition
            AND nspname !~ '^pg_' AND nspname != 'information_schema' ORDER BY 1, 2"""
    connecting: tuple[tuple[str, str], ...] = (("client_encoding", "utf8"),)

    def columns(self, inspector: sa.Inspector, listed: Listed) -> Sequence[Any]:
        return inspector.get_columns(listed.table, listed.schema)

    def selected(self, name: str, kind: Any) -> str:
        if isinstance(kind, sa.ARRAY):
            return f"to_json({name})"
        if isinstance(kind, sa.CHAR):  # its padding does not count there
            return f"{name}::text"
        return f"{name}::numeric" if type(kind).__name__ == "MONEY" else name

    def batches(self, connection: Any, query: str, schema: pa.Schema) -> Iterator[pa.RecordBatch]:
        """COPY gives a row at a time, and Arrow parses a block of them."""
        block = bytearray()
        with connection.cursor() as cursor, cursor.copy(f"COPY ({query}) TO STDOUT (FORMAT csv)") as rows:
            for row in rows:
                block += row
                if len(block) >= BLOCK_BYTES:
                    yield from _parsed(block, schema)
                    block = bytearray()
        yield from _parsed(block, schema) if block else ()


class MySQL:
    driver = "mysql+pymysql"
    starting = (
        f"SET SESSION lock_wait_timeout = {LOCK_SECONDS}",
        "SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ",
        "START TRANSACTION WITH CONSISTENT SNAPSHOT, READ ONLY",
    )
    listing = """
        SELECT table_schema, table_name, data_length, table_type = 'VIEW' FROM information_schema.tables
        WHERE table_schema = DATABASE() AND table_type != 'SEQUENCE' ORDER BY 2"""
    connecting: tuple[tuple[str, str], ...] = (("charset", "utf8mb4"),)

    def columns(self, inspector: Any, listed: Listed) -> Sequence[Any]:
        """SQLAlchemy would ask for a view's definition, which a reader may not see."""
        if not listed.is_view:
            return list(inspector.get_columns(listed.table, listed.schema))
        rows = inspector.bind.exec_driver_sql(f"SHOW COLUMNS FROM {_quoted(inspector, listed)}")
        kinds = inspector.dialect.ischema_names
        return [
            {"name": name, "type": kinds.get(re.split(r"\W", kind)[0], sa.types.NullType)()}
            for name, kind, *_ in rows
        ]

    def selected(self, name: str, kind: Any) -> str:
        if type(kind).__name__ == "BIT":
            return f"CAST({name} + 0 AS CHAR)"
        is_binary = isinstance(kind, sa.types.NullType) or _holds(kind) == "bytes"
        return f"CONCAT('0x', HEX({name}))" if is_binary else f"CAST({name} AS CHAR)"

    def batches(self, connection: Any, query: str, schema: pa.Schema) -> Iterator[pa.RecordBatch]:
        from pymysql.cursors import SSCursor

        cursor = connection.cursor(SSCursor)  # closing it would first read all that is left
        cursor.execute(query)
        while rows := cursor.fetchmany(BATCH_ROWS):
            columns = zip(zip(*rows, strict=True), schema, strict=True)
            yield pa.record_batch(
                [strings(texts).cast(field.type) for texts, field in columns], schema=schema
            )


def copy(address: Address, name: str, settings: DataSettings, folder: Path) -> None:
    server = Postgres() if address.kind == "postgresql" else MySQL()
    with _connected(address, server) as connection, (folder / name).open("wb") as file:
        copier = Copier(server, connection, file, settings)
        chosen = copier.choose(address)
        connection.rollback()
        for statement in server.starting:
            connection.exec_driver_sql(statement)
        if isinstance(server, Postgres):  # before the snapshot, which would not hide a TRUNCATE
            for listed in chosen:
                with suppress(sa.exc.ProgrammingError), connection.begin_nested():
                    connection.exec_driver_sql(
                        f"LOCK {_quoted(copier.inspector, listed)} IN ACCESS SHARE MODE"
                    )
        log.info(f"Copying {count(len(chosen), 'table')} of {address}")
        for listed in chosen:
            copier.copy(listed)


@contextmanager
def _connected(address: Address, server: Postgres | MySQL) -> Iterator[sa.Connection]:
    options = {
        **dict(server.connecting),
        "connect_timeout": str(CONNECT_SECONDS),
        **address.options,
        **address.secrets,
    }
    url = sa.URL.create(
        server.driver,
        address.user or None,
        None,
        address.host or None,
        address.port,
        address.database,
        options,
    )

    def refusal(error: Exception) -> HarnessError:
        why = _cause(error, *address.secrets.values())
        return HarnessError(f"Cannot copy {address} ({why}); check the URL, and that the server is running.")

    with warnings.catch_warnings():
        warnings.simplefilter("ignore", sa.exc.SAWarning)  # of types that it does not know
        try:
            connection = sa.create_engine(url, poolclass=sa.NullPool).connect()
        except Exception as error:  # the drivers raise anything at an option that they cannot use
            raise refusal(error) from None
        with closing(connection):
            try:
                yield connection
            except (sa.exc.SQLAlchemyError, connection.dialect.loaded_dbapi.Error, UnicodeError) as error:
                raise refusal(error) from None
            finally:
                connection.invalidate()  # a rollback would wait for the rows on their way


def _cause(error: Exception, *secrets: str) -> str:
    said = str((getattr(error, "orig", error).args or [error])[-1])
    for secret in filter(None, secrets):
        said = said.replace(secret, "***")
    return shorten(said.strip().partition("\n")[0], 200)


class Copier:
    """Each table is a stream of Arrow batches, whose schema has its name, keys and comments."""

    def __init__(
        self, server: Postgres | MySQL, connection: sa.Connection, file: IO[bytes], settings: DataSettings
    ) -> None:
        self.server, self.connection, self.file, self.settings = server, connection, file, settings
        self.inspector = sa.inspect(connection)
        self.quote = connection.dialect.identifier_preparer.quote_identifier
        self.names: dict[tuple[str, str], str] = {}
        self.said = time.monotonic()

    def choose(self, address: Address) -> list[Listed]:
        rows = self.connection.exec_driver_sql(self.server.listing).fetchall()
        spread, usual = Counter(table for _, table, *_ in rows), self.inspector.default_schema_name
        every = [
            Listed(
                schema,
                name,
                int(size or 0),
                is_view,
                name if spread[name] == 1 or schema == usual else f"{schema}_{name}",
            )
            for schema, name, size, is_view in rows
        ]
        chosen: dict[Listed, None] = {}
        for glob in (glob.strip().lower() for glob in self.settings.tables.split(",")):
            found = [
                t
                for t in every
                if any(fnmatchcase(n.lower(), glob) for n in (t.table, f"{t.schema}.{t.table}"))
            ]
            if not found:
                some = ", ".join(each.name for each in every[:NAMED])
                remedy = (
                    f"give --tables some of its {len(every)}, such as {some}"
                    if every
                    else "check the URL and the user's rights"
                )
                raise HarnessError(f"No table of {address} matches {glob}; {remedy}.")
            chosen |= dict.fromkeys(found)
        largest = sorted(chosen, key=lambda each: -each.size)[:NAMED]
        sizes = ", ".join(f"{each.name} has {each.size / 1e6:,.0f} MB" for each in largest)
        self._check(sum(each.size for each in chosen), sizes)
        self.names = {(each.schema, each.table): each.name for each in chosen}
        return list(chosen)

    def copy(self, listed: Listed) -> None:
        """One that the user may not read is named when the copy is loaded."""
        start, raw = self.file.tell(), self.connection.connection.driver_connection
        self.connection.exec_driver_sql("SAVEPOINT copying")
        try:
            schema, query = self._describe(listed)
            with pa.ipc.new_stream(self.file, schema) as stream:
                rows = 0
                for batch in self.server.batches(raw, query, schema):
                    stream.write(batch)
                    self._check(self.file.tell(), f"it was reached in {listed.name}")
                    self._say(listed, rows := rows + len(batch))
        except (sa.exc.SQLAlchemyError, self.connection.dialect.loaded_dbapi.Error, pa.ArrowInvalid) as error:
            self.connection.exec_driver_sql("ROLLBACK TO SAVEPOINT copying")  # it fails if the server is lost
            self.file.truncate(self.file.seek(start))
            pa.ipc.new_stream(self.file, pa.schema([], {"name": listed.name, "fault": _cause(error)})).close()

    def _describe(self, listed: Listed) -> tuple[pa.Schema, str]:
        columns, about = (
            self.server.columns(self.inspector, listed),
            {"name": listed.name, "keys": "{}", "comment": ""},
        )
        if not listed.is_view:
            comment = self.inspector.get_table_comment(listed.table, listed.schema)["text"]
            about |= {"keys": json.dumps(asdict(self._keys(listed))), "comment": comment or ""}
        fields = [
            pa.field(
                c["name"],
                _stored(c["type"]),
                metadata={"comment": c.get("comment") or "", "holds": _holds(c["type"])},
            )
            for c in columns
        ]
        selected = ", ".join(self.server.selected(self.quote(c["name"]), c["type"]) for c in columns)
        query = f"SELECT {selected} FROM {_quoted(self.inspector, listed)}"
        return pa.schema(fields, about), query.replace("%%", "%")  # the driver is given no parameters

    def _keys(self, listed: Listed) -> Keys:
        place, look = (listed.table, listed.schema), self.inspector
        foreign = [
            ForeignKey(key["constrained_columns"], name, key["referred_columns"])
            for key in look.get_foreign_keys(*place)
            if (
                name := self.names.get(
                    (key["referred_schema"] or look.default_schema_name or "", key["referred_table"])
                )
            )
        ]
        unique = [key["column_names"] for key in look.get_unique_constraints(*place)]
        return Keys(look.get_pk_constraint(*place)["constrained_columns"], unique, foreign)

    def _check(self, size: int, detail: str) -> None:
        if size > self.settings.copy_mb * 10**6:
            raise HarnessError(
                f"These tables are past the limit of {self.settings.copy_mb:,} MB ({detail});"
                " choose fewer with --tables, or raise it with --set copy_mb=N."
            )

    def _say(self, listed: Listed, rows: int) -> None:
        if time.monotonic() - self.said >= PAUSE_SECONDS:
            number = list(self.names).index((listed.schema, listed.table)) + 1
            log.info(f"Copying table {number} of {len(self.names)}: {rows:,} rows")
            self.said = time.monotonic()


def _quoted(inspector: sa.Inspector, listed: Listed) -> str:
    return ".".join(
        map(inspector.dialect.identifier_preparer.quote_identifier, (listed.schema, listed.table))
    )


def _stored(kind: Any) -> pa.DataType:
    """All else is copied as its text, which loses no digit."""
    if (
        isinstance(kind, sa.Numeric)
        and not isinstance(kind, sa.Float)
        and (kind.scale or (kind.precision or 19) < 19)
    ):
        return pa.float64() if kind.scale else pa.int64()
    if isinstance(kind, sa.Integer) and not (
        isinstance(kind, sa.BigInteger) and getattr(kind, "unsigned", False)
    ):
        return pa.int64()
    return (
        pa.bool_()
        if isinstance(kind, sa.Boolean)
        else pa.float64()
        if isinstance(kind, sa.Float)
        else pa.string()
    )


def _holds(kind: Any) -> str:
    if type(kind).__name__.endswith(("BLOB", "BINARY", "BYTEA")):
        return "bytes"
    return (
        "json" if isinstance(kind, sa.JSON | sa.ARRAY) else "text" if isinstance(kind, sa.String) else "value"
    )


def _parsed(block: bytearray, schema: pa.Schema) -> Iterator[pa.RecordBatch]:
    table = pyarrow.csv.read_csv(
        pa.py_buffer(block),
        pyarrow.csv.ReadOptions(column_names=schema.names, use_threads=False, block_size=len(block) + 1),
        pyarrow.csv.ParseOptions(newlines_in_values=True, ignore_empty_lines=False),
        pyarrow.csv.ConvertOptions(
            column_types=schema,
            null_values=[""],
            true_values=["t"],
            false_values=["f"],
            strings_can_be_null=True,
            quoted_strings_can_be_null=False,
        ),
    )
    return (pa.record_batch(batch.columns, schema=schema) for batch in table.to_batches())
