"""Many files, odd text files, and the benchmarks' own formats."""

import json

import pytest
from driving import answer, command, write_task
from hypothesis import given
from hypothesis import strategies as st

import harness
from harness.data.loaders.origins import origins
from runs.answer import Answer
from runs.rendering import render
from runs.scoring import dabench, kramabench
from runs.taskfile import Line


def rows(tmp_path, files, query):
    with harness.open_session(write_task(tmp_path / "t", files=files)) as session:
        cell = session.run(f"write_answer(sql({query!r}))")
        assert not cell.failed, cell.output
        return session.answer.rows


@pytest.mark.parametrize(
    ("sources", "expected"),
    [
        (
            ["a/fraud/Ohio.csv", "a/theft/New York.csv"],
            {"folder": ["fraud", "theft"], "file": ["Ohio", "New York"]},
        ),
        (["s_north_2023.csv", "s_south_2024.csv"], {"file_1": ["north", "south"], "file_year": [2023, 2024]}),
        (["year=2023/part.csv", "year=2024/part.csv"], {"year": [2023, 2024]}),
        (["st_007.csv", "st_012.csv"], {"file": ["007", "012"]}),
        (["b.xlsx, Jan", "b.xlsx, Feb"], {"sheet": ["Jan", "Feb"]}),
    ],
)
def test_what_varies_in_the_paths_becomes_columns(sources, expected):
    assert origins(sources) == expected


@given(st.lists(st.text("ab1 _/.=,", min_size=1, max_size=9), min_size=2, max_size=4))
def test_any_paths_give_a_value_for_each(sources):
    assert all(len(values) == len(sources) for values in origins(sources).values())


def test_a_family_is_one_entry_and_its_parts_can_still_be_read(tmp_path):
    files = {
        f"{kind}/{state}.csv": f"area,reports\n{state} A,{10 * one + other}\n"
        for one, kind in enumerate(["fraud", "theft"], 1)
        for other, state in enumerate(["Ohio", "Utah"])
    }
    query = "SELECT folder, SUM(reports), (SELECT reports FROM Ohio_theft) FROM all_files GROUP BY 1"
    assert rows(tmp_path, files, query) == [["fraud", 21, 20], ["theft", 41, 20]]
    scouted = command("scout", tmp_path / "t")
    assert [
        line.split()[0] for line in scouted.stdout.splitlines() if " rows" in line and line[0] != " "
    ] == ["all_files"]
    assert "is taken" not in scouted.stdout + scouted.stderr


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        (
            "x.dat",
            "2024   1  5.3\n2024   2 15.4\n2024  10  4.4\n",
            [[2024, 1, 5.3], [2024, 2, 15.4], [2024, 10, 4.4]],
        ),
        ("x.lst", "city       n\nNew York   5\nLa Paz    12\n", [["New York", 5], ["La Paz", 12]]),
        ("x.tle", "ISS\n\n1 25544U 98067A\n", [[1, "ISS"], [3, "1 25544U 98067A"]]),
        (
            "x.txt",
            "Long Sands\nCastle Cove\nCarson Bay\n",
            [[1, "Long Sands"], [2, "Castle Cove"], [3, "Carson Bay"]],
        ),
        ("x.csv", "ABC1\nXY22\nQRS\n", [["ABC1"], ["XY22"], ["QRS"]]),
        ("x.csv", "SKU\nA100\nB200\n", [["A100"], ["B200"]]),
        ("x.csv", "ICD10\nB20\nA01\n", [["B20"], ["A01"]]),
        ("x.csv", "Sales 2020\n15\n17\n", [[15], [17]]),
        ("x.csv", "City\nOslo\nLima\n", [["Oslo"], ["Lima"]]),
    ],
)
def test_any_text_can_be_queried_and_loses_no_line(tmp_path, name, text, expected):
    assert rows(tmp_path, {name: text}, "SELECT * FROM x") == expected


def test_a_private_key_and_prose_become_no_table(tmp_path):
    prose = (
        "The harbour was dredged in the spring of that year and\nthe first ferries came in soon after it.\n"
    )
    files = {"a.csv": "a,b\n1,2\n", "key.pem": "-----BEGIN PRIVATE KEY-----\nabc\n", "story.txt": prose * 2}
    assert [
        table.name for table in harness.load(write_task(tmp_path / "t", files=files), tmp_path / "db").tables
    ] == ["a"]


def test_settings_files_show_the_model_nothing_and_a_backup_is_not_stacked(tmp_path):
    files = {"a.csv": "a,b\n1,2\n", "a.csv.bak": "a,b\n1,2\n"}
    files |= {"c.yaml": "db:\n  password: hunter3\n", "pgpass": "db:5432:shop:admin:hunter4\n"}
    said = command("scout", write_task(tmp_path, files=files)).stdout
    assert "pgpass (1 row" in said
    assert "hunter" not in said
    assert "_all" not in said


def test_unrelated_tables_of_one_shape_keep_their_entries_and_joins(tmp_path):
    names = ["customers", "suppliers", "employees", "carriers"]
    files = {f"{name}.csv": f"id,name,city\n1,{name} a,Oslo\n2,{name} b,Lima\n" for name in names}
    files["orders.csv"] = "order_id,customer_id\n7,1\n8,2\n9,2\n"
    assert "orders.customer_id = customers.id" in command("scout", write_task(tmp_path, files=files)).stdout


def test_an_aligned_file_keeps_the_rows_whose_cells_outgrow_the_first(tmp_path):
    lines = [f"{'Bo Li' if n < 400 else 'Maximilian Longname':<24}{n:>6}" for n in range(500)]
    assert rows(
        tmp_path, {"x.dat": "\n".join([f"{'name':<24}{'n':>6}", *lines])}, "SELECT COUNT(n) FROM x"
    ) == [[500]]


def test_each_of_dabenchs_names_has_its_own_rounding():
    told = (
        '@r[r_value] @p[p_value] where "r_value" has two decimal places and "p_value" has four decimal places'
    )
    assert render(Answer(columns=["r", "p"], rows=[[0.51234, 0.00123]]), told) == "@r[0.51] @p[0.0012]"


def test_a_preview_keeps_lines_apart(tmp_path):
    with harness.open_session(
        write_task(tmp_path, files={"x.txt": "Long Sands\nCastle Cove\nCarson Bay\n"})
    ) as session:
        assert "Long Sands\nCastle Cove" in session.run("prose_helper('', mode='preview')").output


def test_manganese_is_no_million_and_a_year_is_cut_from_a_month(tmp_path):
    files = {"x.csv": "month,(ppm) Mn,sales (USD mn),price\n202301,441.3,1.5,250\n202402,610.2,2.5,199950\n"}
    assert rows(tmp_path, files, "SELECT month / 100, price / 100 FROM x") == [[2023, 2.5], [2024, 1999.5]]
    scouted = command("scout", tmp_path / "t").stdout.splitlines()
    assert [line.split(" REAL")[0].strip() for line in scouted if "in units of" in line] == [
        '"sales (USD mn)"'
    ]


def test_statistics_can_be_imported_and_files_still_cannot_be_read(tmp_path):
    code = """
from scipy import stats
from sklearn.cluster import KMeans
from sklearn.ensemble import RandomForestRegressor
import statsmodels.formula.api as smf
d = sql("SELECT id, amount FROM orders")
print(round(stats.pearsonr(d.id, d.amount)[0]), round(smf.ols("amount ~ id", d).fit().params["id"]))
print(len(set(KMeans(2).fit(d).labels_)), len(RandomForestRegressor(3).fit(d, d.amount).predict(d)))
"""
    with harness.open_session(task := write_task(tmp_path)) as session:
        assert session.run(code).output.splitlines()[-2:] == ["1 10", "2 3"]
        assert session.run(f"import scipy.io\nscipy.io.loadmat({str(task / 'task.json')!r})").failed


def test_a_search_finds_a_table_by_its_title_its_folder_or_its_meaning(tmp_path):
    files = {f"misc/t{n}.csv": f"k{n},v{n}\na,1\nb,2\n" for n in range(14)}
    files["misc/x1.csv"] = "Rainfall by district\n\nplace,mm\na,1\nb,2\n"
    files["payroll/x2.csv"] = "who,sum\na,1\nb,2\n"
    files["misc/x3.csv"] = "physician,hospital\na,1\nb,2\n"
    with harness.open_session(write_task(tmp_path, files=files)) as session:
        for words, table in (("rainfall", "x1"), ("payroll", "x2"), ("doctors", "x3")):
            assert session.run(f"schema(search={words!r})").output.strip("'").startswith(f"{table} (2 rows")


@pytest.mark.parametrize(
    ("kind", "gold", "given", "score"),
    [
        ("numeric_exact", 2065.1, "2065.10", 1),
        ("numeric_exact", 4, "4.1", 0),
        ("numeric_approximate", 100, "125", 0.8),
        ("string_exact", "True", "yes", 1),
        ("string_approximate", "Northwest, 2020", "northwest: 2020", 1),
        ("list_exact", [2010, 2011], "2011, 2012", 0.5),
        ("list_exact", ["Boston, MA", "Salem"], "Salem, Boston, MA", 1),
    ],
)
def test_kramabenchs_answer_types(kind, gold, given, score):
    assert kramabench.judge(Line(task_id="1", answer=gold, answer_type=kind), given).score == pytest.approx(
        score
    )


@pytest.mark.parametrize(
    ("columns", "values"),
    [(["b", "a"], [[2, 4.754]]), (["x"], [[4.754], [2]]), (["k", "v"], [["b", 2], ["a", 4.754]])],
)
def test_dabenchs_names_are_filled_from_the_answer(columns, values):
    given = render(Answer(columns=columns, rows=values), "@a[value], @b[n], rounded to two decimal places")
    assert (dabench.judge("@a[4.75] @b[2.0]", given).score, dabench.judge("@a[4.76]", given).score) == (1, 0)


def test_a_workload_and_dabenchs_files_run_and_score_as_they_come(tmp_path, serve):
    write_task(tmp_path / "lake")
    flags, workload = serve(answer([2023, 2024])).flags, tmp_path / "lake" / "workload.json"
    task = {"query": "Which years?", "answer": [2023, 2024], "answer_type": "list_exact"}
    workload.write_text(json.dumps([{"id": name, **task} for name in ("a-easy-3", "a-hard-3")], indent=1))
    command("run", workload, "--out", tmp_path / "out", "--tasks", "a-easy-3", *flags)
    assert "0.5000 by the kramabench rule" in command("score", tmp_path / "out", "--gold", workload).stdout

    asked = {
        "id": 0,
        "question": "Years?",
        "constraints": "",
        "format": "@first[y] @last[y]",
        "file_name": "orders.csv",
    }
    (questions := tmp_path / "lake" / "q.jsonl").write_text(json.dumps(asked))
    (labels := tmp_path / "labels.jsonl").write_text(
        '{"id": 0, "common_answers": [["last", "2024"], ["first", "2023"]]}'
    )
    command("run", questions, "--out", tmp_path / "da", *flags)
    assert "1.0000 by the dabench rule" in command("score", tmp_path / "da", "--gold", labels).stdout
