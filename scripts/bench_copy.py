"""Time copying rows from PostgreSQL, beside loading the same rows from a CSV file."""

from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import click
import database_servers
import suite
from bench_load import COLUMNS, orders, write_csv

TYPES = "int int text date timestamp int numeric(8,2) numeric(10,2) text text int text"


@click.command(help=__doc__)
@click.option("--rows", default=1_000_000)
def main(rows: int) -> None:
    with TemporaryDirectory() as scratch, database_servers.postgres() as server:
        path = write_csv(Path(scratch, "orders.csv"), COLUMNS, orders(rows))
        columns = ", ".join(map(" ".join, zip(COLUMNS, TYPES.split(), strict=True)))
        server.run("postgres", f"CREATE TABLE orders ({columns})", "CREATE USER reader PASSWORD 'bench'")
        filling = "COPY orders FROM STDIN (FORMAT csv, HEADER)"
        with server.connect("postgres") as connection, connection.cursor().copy(filling) as copy:
            copy.write(path.read_bytes())
        server.run(
            "postgres",
            "ALTER TABLE orders ADD PRIMARY KEY (id)",
            "GRANT SELECT ON orders TO reader",
            "VACUUM",
        )
        sources, out = (path, server.url("reader", "bench", "postgres")), Path(scratch, "out.db")
        times = [[suite.harness("load", each, "--db", out).seconds for each in sources] for _ in range(3)]
    file, copied = map(median, zip(*times, strict=True))
    print(
        f"Loaded from the file in {file:.1f} s, from the server in {copied:.1f} s: {copied / file:.2f} times"
    )


if __name__ == "__main__":
    main()
