import pytest


def test_files_with_the_same_columns_are_stacked_by_name(loaded):
    result = loaded({"sales_01.csv": "id,Net Sum\n1,5\n", "sales_02.csv": "net_sum,id\n6,2\n"})
    assert result.rows("sales_all") == [(1, 5, "sales_01.csv", 1), (2, 6, "sales_02.csv", 2)]
    assert (result.tables["sales_all"].parts, result.warnings) == (["sales_01", "sales_02"], [])


def test_a_file_that_gained_a_column_is_stacked_too(loaded):
    result = loaded({"q1.csv": "a,n\nx,1\n", "q2.csv": "a,n\ny,2\n", "q3.csv": "why,a,n\nlate,z,4\n"})
    assert result.query("SELECT sum(n), count(why) FROM q_all") == [(7, 1)]


def test_unrelated_tables_are_not_stacked(loaded):
    assert len(loaded({"colour.csv": "id,name\n1,red\n", "size.csv": "id,name\n1,big\n"}).tables) == 2
    assert (
        len(loaded({"order.csv": "id,day,n\n1,a,2\n", "order_item.csv": "id,n,sku,p\n1,2,c,3\n"}).tables) == 2
    )


def test_one_file_settles_what_another_leaves_open(loaded):
    result = loaded(
        {"k1.csv": "d,w\n01/25/2024,2 kg\n01/26/2024,1 kg\n", "k2.csv": "d,w\n02/03/2024,500 g\n"}
    )
    assert result.rows("k2") == [("2024-02-03", 0.5)]
    assert result.written("k_all")[2] == ("02/03/2024", "500 g", "k2.csv", 2)


def test_files_that_prove_different_habits_are_typed_apart(loaded):
    result = loaded(
        {"k1.csv": "d;n\n01/25/2024;1.5\n01/26/2024;2.5\n", "k2.csv": "d;n\n27/01/2024;3,5\n28/01/2024;4,5\n"}
    )
    assert result.query("SELECT max(d), sum(n) FROM k_all") == [("2024-01-28", 12)]


@pytest.mark.parametrize(("last", "total"), [("m_year.csv", 30), ("m_03.csv", 60)])
def test_a_file_of_totals_is_left_out_but_not_a_month_that_adds_up_by_chance(loaded, last, total):
    result = loaded({"m_01.csv": "a,n\nx,10\n", "m_02.csv": "a,n\nx,20\n", last: "a,n\nx,30\n"})
    assert result.query("SELECT sum(n) FROM m_all") == [(total,)]


@pytest.mark.parametrize(
    ("first", "second", "total"),
    [
        ("id,n\n1,5\n2,7\n", "id,n\n2,7\n3,1\n", 13),
        ("day,n\n2024-01-30,5\n2024-01-31,7\n", "day,n\n2024-01-31,7\n2024-02-01,1\n", 13),
        ("day,n\n2024-01-30,5\n2024-01-31,7\n", "day,n\n2024-01-30,1\n2024-01-31,7\n", 20),
        ("staff_id,n\n1,5\n2,7\n", "staff_id,n\n1,5\n2,7\n", 24),
        ("city,n\nOslo,5\n", "city,n\nOslo,5\n", 10),
    ],
)
def test_only_a_record_that_two_exports_share_counts_once(loaded, first, second, total):
    assert loaded({"pay1.csv": first, "pay2.csv": second}).query("SELECT sum(n) FROM pay_all") == [(total,)]


def test_an_id_with_other_values_is_kept_and_told(loaded):
    result = loaded({"jan.csv": "id,n\n1,5\n", "feb.csv": "id,n\n1,6\n2,7\n"})
    assert len(result.rows("all_files")) == 3
    assert "1 value of id" in result.warnings[0]
