"""PostgreSQL and MySQL as sources, on real servers."""

import sqlite3
from contextlib import closing
from itertools import count
from pathlib import Path

import database_servers
import pytest
from driving import command, query, refusal
from hypothesis import given
from hypothesis import strategies as st

import harness
from harness.data import copying, servers

PASSWORD, SPELT = "s3cr3t@w/rd", "s3cr3t%40w%2Frd"
NUMBERS = count()
SHOP = [
    "CREATE TABLE shops (code varchar(5) PRIMARY KEY, city text)",
    "CREATE TABLE orders (id int PRIMARY KEY, shop varchar(5), amount decimal(10, 3), placed date,"
    " FOREIGN KEY (shop) REFERENCES shops (code))",
    "INSERT INTO shops VALUES ('007', 'Tromsø'), ('8', '上海')",
    "INSERT INTO orders VALUES (1, '007', 1.25, '2024-03-04'),"
    " (2, '8', 20.5, '2024-04-03'), (3, '8', NULL, NULL)",
]


class Shop:
    def __init__(self, server):
        self.server, self.name = server, f"shop{next(NUMBERS)}"
        self.is_postgres = server.scheme == "postgresql"
        server.run(
            "postgres" if self.is_postgres else "mysql",
            f"CREATE DATABASE {self.name}" + " CHARACTER SET utf8mb4" * (not self.is_postgres),
        )
        self.url = server.url("reader", SPELT, self.name)
        self.run(*SHOP)

    def run(self, *statements):
        grant = (
            "ALL TABLES IN SCHEMA public TO reader"
            if self.is_postgres
            else f"{self.name}.* TO reader@'127.0.0.1'"
        )
        self.server.run(self.name, *statements, f"GRANT SELECT ON {grant}")


@pytest.fixture(scope="module", params=["postgres", "mysql"])
def server(request):
    if not database_servers.program(
        *{"postgres": ["initdb"], "mysql": ["mariadbd", "mysqld"]}[request.param]
    ):
        pytest.skip(f"{request.param} is not installed")
    with getattr(database_servers, request.param)() as started:
        user = "reader PASSWORD" if request.param == "postgres" else "reader@'127.0.0.1' IDENTIFIED BY"
        started.run(request.param, f"CREATE USER {user} '{PASSWORD}'")
        yield started


@pytest.fixture
def shop(server, tmp_path, monkeypatch):
    monkeypatch.setenv("HARNESS_CACHE", str(tmp_path / "cache"))
    return Shop(server)


def rows(url, tmp_path, sql, **settings):
    harness.load(url, tmp_path / "out.db", **settings)
    with closing(sqlite3.connect(tmp_path / "out.db")) as database:
        return database.execute(sql).fetchall()


def test_a_table_joins_a_file_and_replays_and_the_password_is_nowhere(shop, tmp_path, serve):
    (tmp_path / "targets.csv").write_text("code,target\n007,5\n8,30\n")
    model = serve(
        query("SELECT target - SUM(amount) AS short FROM orders JOIN targets ON code = shop GROUP BY code")
    )
    asked = command("ask", "How far short?", shop.url, tmp_path / "targets.csv", *model.flags)
    assert asked.stdout.split() == ["short", "3.75", "9.5"]
    shop.run("DELETE FROM orders")
    assert rows(shop.url, tmp_path, "SELECT count(*) FROM orders", refresh=True) == [(0,)]
    assert command("replay", asked.stderr.split("Record: ")[1].strip()).returncode == 0
    files = [path for path in tmp_path.rglob("*") if path.is_file()]
    seen = [asked.stderr.encode(), str(model.requests).encode(), *(bytes(f) + f.read_bytes() for f in files)]
    assert not any(b"s3cr3t" in each for each in seen)


def test_keys_and_comments_reach_the_briefing(shop):
    if shop.is_postgres:
        shop.run(
            "COMMENT ON TABLE orders IS 'One a delivery'",
            "COMMENT ON COLUMN orders.amount IS 'Net, in kroner'",
        )
    else:
        shop.run(
            "ALTER TABLE orders COMMENT 'One a delivery',"
            " MODIFY amount decimal(10, 3) COMMENT 'Net, in kroner'"
        )
    scouted = harness.scout(shop.url)
    assert [(j.left, j.right, j.declared) for j in scouted.briefing.joins] == [
        ("orders.shop", "shops.code", True)
    ]
    assert "Net, in kroner" in scouted.text
    assert "One a delivery" in scouted.text


def test_values_arrive_as_they_are(shop, tmp_path):
    name = '"odd % ""name"' if shop.is_postgres else '`odd % "name`'
    shop.run(
        f"CREATE TABLE {name} (n bigint, x double precision, ok boolean, t text, seen timestamp NULL)",
        f"INSERT INTO {name} VALUES (9007199254740993, 0.1, true, 'a,\"b\"\nc', '2024-03-04 05:06:07'),"
        " (NULL, NULL, NULL, NULL, NULL)",
    )
    assert rows(shop.url, tmp_path, 'SELECT * FROM "odd % ""name"') == [
        (9007199254740993, 0.1, 1, 'a,"b"\nc', "2024-03-04 05:06:07"),
        (None,) * 5,
    ]
    assert rows(
        shop.url, tmp_path, "SELECT shop, city, amount, placed FROM orders JOIN shops ON shop = code LIMIT 2"
    ) == [
        ("007", "Tromsø", 1.25, "2024-03-04"),
        ("8", "上海", 20.5, "2024-04-03"),
    ]


def test_the_copy_is_used_until_it_is_refreshed_and_says_its_age(shop, tmp_path):
    load = ["load", shop.url, "--db", tmp_path / "out.db"]
    assert "Copying 2 tables" in command(*load).stderr
    shop.run("DELETE FROM orders WHERE id = 3")
    again = command(*load)
    assert "old; --refresh copies it again" in again.stderr
    assert "orders: 3 rows" in again.stdout
    assert "orders: 2 rows" in command(*load, "--refresh").stdout


def test_a_write_during_the_copy_is_not_in_it(shop, tmp_path, monkeypatch):
    copy = copying.Copier.copy

    def then_write(self, listed):
        copy(self, listed)
        shop.run(f"INSERT INTO shops VALUES ('{listed.name[:5]}', 'late')")

    monkeypatch.setattr(copying.Copier, "copy", then_write)
    assert rows(shop.url, tmp_path, "SELECT count(*) FROM shops") == [(2,)]


def test_padding_nines_and_bytes_keep_their_meaning(shop, tmp_path):
    binary = "bytea" if shop.is_postgres else "varbinary(4)"
    rest = ", ".join(f"('k{n}', {n}, '{n}{n}')" for n in range(1, 6))
    shop.run(
        f"CREATE TABLE fees (code char(5) PRIMARY KEY, fee decimal(8, 2), mark {binary})",
        f"INSERT INTO fees VALUES ('AB', 9999, '12'), {rest}",
    )
    assert rows(shop.url, tmp_path, "SELECT fee, substr(mark, 3) FROM fees WHERE code = 'AB'") == [
        (9999, "3132")
    ]


def test_an_option_that_the_driver_cannot_use_is_refused(shop):
    with pytest.raises(harness.HarnessError, match="check the URL"):
        harness.scout(f"{shop.url}?ssl=true")


def test_a_url_in_the_wrong_place_is_not_repeated(tmp_path):
    for arguments in (["ask", "mysql://u:hunter2@h/db", tmp_path], ["scout", "mysql//u:hunter2@h/db"]):
        assert "hunter2" not in refusal(command(*arguments))


def test_tables_are_chosen(shop, tmp_path):
    assert rows(
        shop.url, tmp_path, "SELECT name FROM sqlite_master WHERE name IN ('shops', 'orders')", tables="ORD*"
    ) == [("orders",)]
    said = refusal(command("scout", shop.url, "--tables", "shops", "--tables", "stock"))
    assert "matches stock" in said
    assert "orders, shops" in said


def test_too_much_is_refused_even_in_a_view(shop, tmp_path):
    shop.run("CREATE VIEW large AS SELECT repeat('x', 300000) AS x FROM orders a, orders b")
    assert "limit of 1 MB" in refusal(command("scout", shop.url, "--set", "copy_mb=1"))
    assert not list(tmp_path.rglob("*.dbcopy"))


def test_a_wrong_password_is_not_repeated(shop):
    said = refusal(command("scout", shop.url.replace(SPELT, "hunter2")))
    assert "reader" in said
    assert "hunter2" not in said


def test_what_only_postgres_has(shop, tmp_path):
    if not shop.is_postgres:
        pytest.skip("it is MySQL")
    shop.run(
        "CREATE SCHEMA hr",
        "CREATE TABLE hr.shops (pay int)",
        "CREATE TABLE log (n int, tags text[], fee money, at timestamptz) PARTITION BY RANGE (n)",
        "CREATE TABLE log_1 PARTITION OF log FOR VALUES FROM (0) TO (9)",
        "INSERT INTO log VALUES (1, '{a,b}', 1234.5, '2024-03-04 05:00+02')",
    )
    loaded = harness.load(shop.url, tmp_path / "out.db")
    assert [table.name for table in loaded.tables] == ["log", "orders", "shops"]
    assert loaded.warnings == [
        f"hr_shops in {shop.name}.dbcopy was not loaded: permission denied for schema hr."
    ]
    assert rows(shop.url, tmp_path, "SELECT tags, fee, unixepoch(at) FROM log") == [
        ('["a","b"]', 1234.5, 1709521200)
    ]


@pytest.mark.parametrize(
    "url",
    [
        "postgresql://u:hunter2/x@h/db",
        "mysql://u:12/hunter2@h/db",
        "mysql://u:hunter2#x@h/db",
        "mssql://u:hunter2@h/db",
        "postgresql://u:hunter2@h",
    ],
)
@pytest.mark.parametrize("form", [str, Path, lambda url: {"orders": url}])
def test_a_url_that_cannot_be_used_is_not_quoted(url, form):
    with pytest.raises(harness.HarnessError, match="URL") as raised:
        harness.scout(form(url))
    assert "hunter2" not in str(raised.value)


@given(st.text(min_size=1))
def test_any_password_is_read_back_or_refused(password):
    try:
        address = servers.parse(f"postgresql://me:{password}@host/db")
    except harness.HarnessError:
        return
    assert (address.user, address.host, address.database, address.options) == ("me", "host", "db", {})
