import random

import pytest

from scouting.joins import find_joins


def ids(count, start=1):
    return list(range(start, start + count))


def picks(values, count=60, seed=0):
    return random.Random(seed).choices(values, k=count)


def pairs(briefing):
    return {(join.left, join.right) for join in briefing.joins}


@pytest.mark.parametrize(
    ("column", "table", "key"),
    [
        ("customer_id", "customers", "id"),
        ("CustomerID", "Customer", "CustomerID"),
        ("CUSTOMERID", "CUSTOMERS", "ID"),
        ("billToCustomerId", "dim_customer", "customerKey"),
        ("cust_no", "customers", "id"),
        ("customer", "customer_list", "id"),
        ("id_cliente", "clientes", "id"),
        ("category_id", "product_categories", "id"),
        ("movie_id", "movies", "id"),
        ("status_id", "statuses", "id"),
        ("address_id", "addresses", "id"),
        ("person_id", "people", "id"),
        ("hero_id", "superhero", "id"),
        ("player_2", "players", "id"),
        ("airport_from", "airports", "id"),
        ("o_custkey", "customer", "c_custkey"),
        ("SupportRepId", "Employee", "EmployeeId"),
        ("created_by", "users", "id"),
        ("winner_id", "players", "player_id"),
        ("客户编号", "客户信息表", "编号"),
        ("客户ID", "t01", "客户ID"),
        ("收货客户编号", "客户", "客户编号"),
    ],
)
def test_a_reference_is_found_among_decoys_with_the_same_numbers(brief, column, table, key):
    briefing = brief(
        {
            "decoys": {"id": ids(20), "size": ids(20)},
            "events": {"id": ids(60), column: picks(ids(20))},
            table: {key: ids(20), "label": [f"n{n}" for n in ids(20)]},
        }
    )
    assert pairs(briefing) == {(f"events.{column}", f"{table}.{key}")}


@pytest.mark.parametrize(
    "column",
    [
        "id",
        "quantity",
        "rank",
        "store_id",
        "product_count",
        "num_products",
        "total_products",
        "product_type_id",
    ],
)
def test_unrelated_small_numbers_are_no_join(brief, column):
    numbers = ids(20) if column == "id" else picks(ids(20), 20)
    assert not brief({"products": {"id": ids(20), "rank": ids(20)}, "sales": {column: numbers}}).joins


@pytest.mark.parametrize(
    ("column", "table", "values"),
    [
        ("students", "students", picks(ids(100))),
        ("rating", "ratings", picks(ids(5))),
        ("product_type_id", "payment_types", picks(ids(5))),
        ("customer_id", "customer_orders", picks(ids(100))),
    ],
)
def test_numbers_merely_named_like_a_table_are_no_join(brief, column, table, values):
    assert not brief({"things": {"id": ids(60), column: values}, table: {"id": ids(100)}}).joins


@pytest.mark.parametrize("name", ["record_id", "position", "序号"])
def test_row_numbers_with_one_name_are_no_join(brief, name):
    assert not brief({"ships": {name: ids(20), "a": ids(20)}, "poems": {name: ids(30), "b": ids(30)}}).joins


def test_a_key_is_known_by_its_name_alone(brief):
    briefing = brief({"papers": {"pid": ids(9)}, "cites": {"note": ["x"] * 60, "pid": picks(ids(9))}})
    assert pairs(briefing) == {("cites.pid", "papers.pid")}


def test_row_numbers_stored_as_text_are_no_join(brief):
    texts = [f"{n:03}" for n in ids(40)]
    assert not brief({"ships": {"id": texts}, "poems": {"id": texts}, "cats": {"cat_id": texts}}).joins


@pytest.mark.parametrize(
    ("table", "column"),
    [
        ("employees", "ReportsTo"),
        ("staff", "manager_id"),
        ("topics", "parent_id"),
        ("topics", "parent_topic_id"),
        ("员工", "上级编号"),
    ],
)
def test_self_references(brief, table, column):
    briefing = brief({table: {"id": ids(20), column: [None, *picks(ids(5), 19)]}, "desks": {"id": ids(20)}})
    assert pairs(briefing) == {(f"{table}.{column}", f"{table}.id")}


def test_a_second_id_is_no_self_reference(brief):
    assert not brief({"orders": {"id": ids(20), "order_number": ids(20)}}).joins


@pytest.mark.parametrize("keys", [["OSL", "LIM", "BER", "SFO"], [1510, 1689, 1381, 1709]])
def test_telling_values_join_without_any_name(brief, keys):
    briefing = brief({"trips": {"origin": picks(keys), "via": picks(keys, seed=1)}, "places": {"code": keys}})
    assert pairs(briefing) == {("trips.origin", "places.code"), ("trips.via", "places.code")}


def test_references_go_to_the_owner_and_not_to_each_other(brief):
    briefing = brief(
        {
            "badges": {"employee_id": ids(10)},
            "reviews": {"employee_id": picks(ids(10))},
            "employees": {"employee_id": ids(10)},
        }
    )
    assert {(join.left, join.right, join.cardinality) for join in briefing.joins} == {
        ("badges.employee_id", "employees.employee_id", "one-to-one"),
        ("reviews.employee_id", "employees.employee_id", "many-to-one"),
    }


def test_a_table_split_by_columns_joins_on_its_row_numbers(brief):
    briefing = brief(
        {"boat_names": {"id": ids(47), "a": ids(47)}, "boat_sizes": {"id": ids(47), "b": ids(47)}}
    )
    assert pairs(briefing) == {("boat_sizes.id", "boat_names.id")}


def test_the_share_matched_is_of_rows_that_are_not_null(brief):
    (join,) = brief({"pets": {"owner_id": [1, 1, 2, 9, None]}, "owners": {"id": ids(3)}}).joins
    assert (join.matched, join.sampled, join.warning) == (0.75, False, None)


def test_a_join_that_multiplies_rows_is_flagged(brief):
    (join,) = brief(
        {"calls": {"customer_id": [1, 1, 2, 3], "ok": [0] * 4}, "bills": {"customer_id": [1, 1, 1, 2, 3, 4]}}
    ).joins
    assert join.cardinality == "many-to-many"
    assert "bills has up to 3 rows" in join.warning


def test_a_repeated_row_in_a_lookup_table_is_flagged(brief):
    (join,) = brief({"pets": {"owner_id": picks(ids(20))}, "owners": {"id": [*ids(20), 7]}}).joins
    assert "multiplies rows" in join.warning


@pytest.mark.parametrize(
    ("stored", "remedy"), [(["001", "002", "003"], "CAST"), ([" a1", "B2", "c3"], "trim")]
)
def test_keys_spelt_differently_come_with_the_remedy(brief, stored, remedy):
    keys = ["1", "2", "3"] if remedy == "CAST" else ["a1", "b2", "c3"]
    (join,) = brief({"pets": {"owner_id": stored * 2}, "owners": {"id": keys}}).joins
    assert remedy in join.warning


def test_a_list_joins_through_json_each(brief):
    (join,) = brief({"posts": {"tag_ids": ["[1, 2]", "[]", "[3]"]}, "tags": {"id": ids(4)}}).joins
    assert (join.left, join.right) == ("posts.tag_ids", "tags.id")
    assert "json_each(tag_ids)" in join.warning


def test_declared_keys_are_kept_whatever_their_names(database):
    script = """
        CREATE TABLE a(x INTEGER PRIMARY KEY); CREATE TABLE b(p, q, PRIMARY KEY(p, q));
        CREATE TABLE c(y REFERENCES A, z REFERENCES gone(id), m, n, FOREIGN KEY(m, n) REFERENCES b(P, Q));
    """
    joins = {(join.left, join.right): join for join in find_joins(*database({}, script)) if join.declared}
    assert set(joins) == {("c.y", "a.x"), ("c.m", "b.p"), ("c.n", "b.q")}
    assert "all of m, n" in joins["c.m", "b.p"].warning


def test_sampled_tables_are_searched_in_full(brief):
    (join,) = brief({"users": {"id": ids(20_000)}, "clicks": {"user_id": picks(ids(20_000), 8_000)}}).joins
    assert (join.matched, join.sampled, join.cardinality) == (1, True, "many-to-one")


def test_monthly_exports_do_not_join_each_other(brief):
    month = {"order_id": ids(9), "store_id": picks(ids(4), 9), "total": [1.5] * 9}
    assert not brief({"sales_jan": month, "sales_feb": month | {"order_id": ids(9, 10)}}).joins
