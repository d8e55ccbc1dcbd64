import pytest
from hypothesis import given
from hypothesis import strategies as st

from runs.answer import Answer
from runs.errors import RunError
from runs.scoring import score_run, table

TEXT = {"type": "text"}
INTEGER = {"type": "number", "comparison": {"mode": "integer"}}
PLACES = {"type": "number", "comparison": {"mode": "decimal_places", "digits": 2}}
DIGITS = {"type": "number", "comparison": {"mode": "significant_digits", "digits": 3}}
POINTS = {**PLACES, "allow_percent_sign": True, "unit": "percentage_points"}
FRACTION = {**POINTS, "unit": "fraction"}
DATE, DATETIME, BOOLEAN = {"type": "date"}, {"type": "datetime"}, {"type": "boolean"}


@pytest.fixture
def judge(tmp_path, suite):
    """Score one prediction: by `dataspace` if there are column types, else by `kdd`."""

    def score(gold, predicted, *columns, ordered=False, **options):
        root = suite(gold, columns=columns, ordered=ordered)
        path = tmp_path / "out" / "task_1" / "prediction.csv"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(predicted if isinstance(predicted, bytes) else predicted.encode())
        configs = root / "evaluation" / "configs" if columns else None
        return score_run(tmp_path / "out", root / "output", configs=configs, **options).tasks[0]

    return score


def cell(text):
    return Answer(columns=["x"], rows=[[text]]).to_csv()


@pytest.mark.parametrize(
    ("column", "gold", "same", "different"),
    [
        (TEXT, "é\nb", [" e\u0301\r\nb ", "é\rb"], ["É\nb", "é b"]),
        (TEXT, "1", [" 1"], ["1.0"]),
        (TEXT, "", [" "], ["null", "None"]),
        (INTEGER, "", ["NULL", "None", "nan", "NaT", "<NA>"], ["0", "n/a"]),
        (INTEGER, "1200", ["1,200", "1200.00", "+1.2e3"], ["12,00", "1200.1", "1_200", "1200%", "inf"]),
        (INTEGER, "9" * 40, ["9" * 40 + ".0"], ["9" * 39 + "8"]),
        (PLACES, "2.68", ["2.675", "2.6849"], ["2.6749999", "2.685", "1e999999", "1e" + "9" * 30]),
        (PLACES, "-0.13", ["-.125"], ["-0.1249", "0.13"]),
        (PLACES, "0", ["-0.001"], [""]),
        (DIGITS, "1000", ["999.5", "1004"], ["999.4", "1005"]),
        (DIGITS, "0.000123", ["1.225e-4"], ["0"]),
        (POINTS, "12.5", ["12.5%", "12.5 %"], ["0.125"]),
        (FRACTION, "0.13", ["12.5%", "0.125"], ["12.5"]),
        (
            DATE,
            "2024-03-01",
            ["2024-03-01 00:00:00", "2024-03-01T08:00+08:00"],
            ["2024-03-01T00:01", "1/3/24"],
        ),
        (DATETIME, "2024-03-01T10:00:00Z", ["2024-03-01 18:00:00+08:00"], ["2024-03-01T10:00:00"]),
        (DATETIME, "2024-03-01 00:00:00", ["2024-03-01"], ["2024-03-01 00:00:00.5"]),
        (BOOLEAN, "true", ["1", "Yes", "y", "是"], ["否", "1.0", "t"]),
    ],
)
def test_dataspace_reads_cells_by_the_gold_type(judge, column, gold, same, different):
    assert [text for text in same + different if judge(cell(gold), cell(text), column).score] == same


def test_dataspace_assigns_columns_and_keeps_rows_whole(judge):
    gold = "a,b\n1,1.0\n2,3\n"
    assert judge(gold, "\ufeffx,x\n3.001,2\n1,1\n", TEXT, PLACES).score == 1
    assert judge(gold, "x,x\n3.001,2\n1,1\n", TEXT, PLACES, ordered=True).score == 0
    assert judge(gold, "a,b\n1,3\n2,1\n", TEXT, PLACES).score == 0
    assert judge("a,b\n", "x,y\n", TEXT, PLACES).score == 1


@pytest.mark.parametrize(
    ("predicted", "reason"),
    [
        ("id,n,city\n7,1,Oslo\n8,2,Lima\n9,2,Lima\n", "1 extra column: 'id'"),
        ("k\n1\n2\n2\n", "1 missing column: 'city'"),
        ("city,n\n", "3 rows missing"),
        ("city,n\nOslo,1\nLima,2\n", "1 row missing (duplicates)"),
        ("city,n\nOslo,1\nLima,2\nLima,2\nBern,3\nRome,4\n", "2 extra rows"),
        ("id,n,city\n7,1,Oslo\n", "1 extra column: 'id'; 2 rows missing"),
        ("city,n\nOslo,1\nBern,3\n", "2 rows where the gold has 3: 2 missing and 1 extra"),
        ("k,c\n2,Lima\n5,Oslo\n2,Lima\n", "a value differs: 'k' has '5' where the gold has '1'"),
        (
            "city,n\nOslo,1%\nLima,2%\nLima,2%\n",
            "3 of 3 rows differ: 'n' has '1%', which has a percent sign, where the gold has '1'",
        ),
        ("city,n\nLima,2\nLima,2\nOslo,1\n", "the right rows in the wrong order"),
        (
            "city,n\nOslo,1\nLima,2\nLima,2\n\n",
            'invalid CSV: row 4 is a blank line (a lone null is written "")',
        ),
        ("city,n\nOslo\n", "invalid CSV: row 1 has 1 cell and the header 2"),
        ('city,n\n"Oslo,1\n', "invalid CSV: unexpected end of data"),
        ("city\nTromsø".encode("latin-1"), "invalid CSV: it is not UTF-8"),
        ("", "invalid CSV: it has no header"),
        pytest.param("," * 64, "invalid CSV: it has more than 64 columns", id="wide"),
        pytest.param("a\n" * 100_002, "invalid CSV: it has more than 100,000 rows", id="long"),
        pytest.param(b"a" * (20 * 2**20 + 1), "invalid CSV: it is larger than 20 MiB", id="large"),
    ],
)
def test_a_miss_has_its_reason(judge, predicted, reason):
    task = judge("city,n\nOslo,1\nLima,2\nLima,2\n", predicted, TEXT, INTEGER, ordered=True)
    assert (task.score, task.reason) == (0, reason)


def test_the_reason_pairs_look_alike_columns_by_their_rows(judge):
    gold, predicted = (
        "a,b,c\n1,2,4\n2,3,5\n3,4,1\n4,5,2\n5,1,3\n",
        "x,y,z\n3,5,1\n4,1,2\n5,2,3\n2,3,4\n1,4,5\n",
    )
    assert judge(gold, predicted, *[INTEGER] * 3).reason.startswith("2 of 5 rows differ")


def test_a_long_cell_is_read(judge):
    assert judge(cell("a" * 200_000), cell("a" * 200_000), TEXT).score == 1


@pytest.mark.parametrize(
    ("gold", "predicted", "score"),
    [
        ("a,b\nx,1\ny,2\n", "b,a\n1.004,y\n2, x\n\n", 1),
        ("a\n2.68\n0\n", "a\n2.675\n-0.001\n", 1),
        ("a\n2024-03-01\nnull\n", "a\n2024/3/1\nNaN\n", 1),
        ("a\n2024-03-01T10:00:00Z\n", "a\n2024-03-01 18:00:00+08:00\n", 1),
        ("a\nx\n", "a\nX\n", 0),
        ("a\nx\nx\n", "a\nx\n", 0),
        ("a\nx\n", "a,b\nx,x\n", 0.95),
        ("a,b\nx,x\n", "a\nx\n", 0.5),
        ("a,b\nx,y\n", "a,b,c,d\nx,1,2,3\n", 0.425),
        ("first,last\nAda,King\nAl,Ng\n", "name\nAl Ng\nAda King\n", 1),
        ("name,n\nAda King,1\nCher,2\n", "last,n,first\nKing,2,Ada\n,1,Cher\n", 1),
        ("name\nAda King\nAl Ng\n", "first,last\nAda,Ng\nAl,King\n", 0),
        ("first,last\nAda,King\n", "first,name\nAda,Ada King\n", 0.95),
        ("name\nAda King\n", "name,nothing\nAda King,\n", 0.95),
    ],
)
def test_kdd_scores_columns(judge, gold, predicted, score):
    task = judge(gold, predicted)
    assert task.score == pytest.approx(score)
    assert bool(task.reason) == (score < 1)


def test_kdd_names_the_column_that_it_charges_for(judge):
    task = judge("a\nx\n", "id,a\n1,x\n", penalty=0.5)
    assert (task.score, task.reason) == (0.75, "1 extra column: 'id'")


def test_the_suite_defines_the_tasks(record, suite):
    root = suite(*["n\n1\n"] * 10, columns=[INTEGER])
    (root / "evaluation" / "configs" / "task_3.json").unlink()
    run = record()
    run.attempt("task_10", 1)
    run.attempt("task_2", None, "max_turns")
    run.attempt("task_99", 1)
    scores = score_run(run.out, root, rule="dataspace")
    assert (scores.rule, scores.mean) == ("dataspace", 1 / 9)
    assert [task.reason for task in scores.tasks[:2]] == ["no prediction", "no prediction (out of turns)"]
    assert scores.tasks[-1].model_dump() == {
        "task_id": "task_10",
        "score": 1,
        "reason": "",
        "attempted": True,
    }
    scores = score_run(run.out, root)
    assert (scores.rule, scores.mean) == ("kdd", 1 / 10)


@pytest.mark.parametrize(
    ("columns", "options", "message"),
    [
        (None, {"rule": "dataspace"}, "give --configs"),
        (None, {"rule": "exact"}, "choose dataspace or kdd"),
        (None, {"penalty": float("nan")}, "penalty cannot be nan"),
        ([{"type": "number"}], {"rule": "dataspace"}, "task_1.json .* a number needs a comparison"),
        ([TEXT, TEXT], {"rule": "dataspace"}, "gold.csv .* 1 column and its config 2"),
        ([INTEGER], {"rule": "dataspace"}, "gold.csv .* 'x' is not a number"),
    ],
)
def test_an_unusable_suite_is_refused(tmp_path, suite, columns, options, message):
    with pytest.raises(RunError, match=message):
        score_run(tmp_path, suite("a\nx\n", columns=columns), **options)


def test_wrong_paths_are_refused(tmp_path, suite):
    root = suite("a\nx\n", columns=[TEXT])
    with pytest.raises(RunError, match="nowhere is not a folder"):
        score_run(tmp_path / "nowhere", root)
    with pytest.raises(RunError, match=r"nowhere holds no .*--gold"):
        score_run(tmp_path, tmp_path / "nowhere")
    with pytest.raises(RunError, match=r"nowhere holds no .*--configs"):
        score_run(tmp_path, root, configs=tmp_path / "nowhere")


@given(st.lists(st.lists(st.text(st.characters(codec="utf-8", min_codepoint=1)), min_size=1, max_size=1)))
def test_a_prediction_reads_back_as_written(rows):
    parsed = table.parse(Answer(columns=["a"], rows=rows).to_csv().encode(), strict=True)
    assert parsed.columns == [tuple(text for (text,) in rows)]
