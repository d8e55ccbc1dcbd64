"""The routine cells, as plain code that an analyst can edit. Each draws one plot and prints one sentence.

The data's own names enter the code only inside the query, whose aliases then label the plot.
"""

import textwrap
from datetime import date

from harness.analysis.tables import sampled
from harness.explore.fields import Field, Subject
from harness.explore.relations import Relation
from scouting.briefing import Briefing, Column, Table
from scouting.spelling import identifier

PLOTTED_ROWS, BARS = 100_000, 12
PERIODS = {
    "year": ("substr({0}, 1, 4)", "Y"),
    "month": ("substr({0}, 1, 7)", "M"),
    "day": ("substr({0}, 1, 10)", "D"),
}
"""The SQL for each period, and pandas' name for it."""


def cell(query: str, code: str) -> str:
    return f"df = sql({python_text(query)})\n{textwrap.dedent(code).strip()}"


def python_text(query: str) -> str:
    plain = '"""' not in query and "\\" not in query and query.replace("\n", "").isprintable()
    return f'"""\n{query}\n"""' if plain else repr(query)


def select(*pairs: tuple[str, str]) -> str:
    return ", ".join(sql if sql == identifier(label) else f"{sql} AS {identifier(label)}" for sql, label in pairs)


def summary(measure: Field | None) -> tuple[str, str]:
    """What a group's rows come to, and its label."""
    if measure is None:
        return "COUNT(*)", "rows"
    if measure.kind == "flag":
        return f"100.0 * AVG({measure.sql})", f"% {measure.label}"
    function, word = ("SUM", "total") if measure.adds_up else ("AVG", "mean")
    return f"{function}({measure.sql})", f"{word} {measure.label}"


def rows_of(subject: Subject, *fields: Field) -> str:
    columns = select(*((field.sql, field.label) for field in fields))
    return sampled(columns, subject.source(*fields), subject.table.rows, PLOTTED_ROWS)


def sizes(tables: list[Table]) -> str:
    largest = sorted(tables, key=lambda table: -table.rows)[:BARS]
    counts = (f"SELECT {_text(t.name)} AS name, COUNT(*) AS rows FROM {identifier(t.name)}" for t in largest)
    return cell(
        "\nUNION ALL ".join(counts),
        """
        ax = df.set_index("name")["rows"][::-1].plot.barh(title="Rows in each table", xlabel="rows", ylabel="table")
        ax.bar_label(ax.containers[0], fmt="{:,.0f}", padding=3)
        plt.show()
        """,
    )


def joins(briefing: Briefing) -> str:
    links = [(join.left_table, join.right_table, join.left_column) for join in briefing.joins[:BARS]]
    listed = "".join(f"    {link!r},\n" for link in links)
    return f"links = [\n{listed}]\n" + textwrap.dedent("""\
        tables = list(dict.fromkeys(name for link in links for name in link[:2]))
        angles = np.linspace(np.pi, 3 * np.pi, len(tables), endpoint=False)
        place = dict(zip(tables, np.column_stack([np.cos(angles), np.sin(angles)])))
        _, ax = plt.subplots(figsize=(8, 1.5 if len(tables) < 3 else 4))
        box = {"boxstyle": "round", "facecolor": "aliceblue", "edgecolor": "C0"}
        boxes = {name: ax.text(*place[name], name, ha="center", va="center", bbox=box) for name in tables}
        for (left, right), keys in pd.DataFrame(links).groupby([0, 1])[2]:
            arrow = {"arrowstyle": "->", "color": "grey", "patchA": boxes[left], "patchB": boxes[right]}
            ax.annotate("", place[right], place[left], arrowprops=arrow)
            middle = 0.55 * place[left] + 0.45 * place[right]
            ax.text(*middle, "\\n".join(keys), size=8, ha="center", backgroundcolor="white")
        ax.set(title="Which table refers to which", xlim=(-1.5, 1.5), ylim=(-1.2, 1.2))
        ax.axis("off")
        plt.show()""")


def missing(gaps: list[tuple[Table, Column]]) -> str:
    shares = (
        f"SELECT {_text(f'{table.name}.{column.name}')} AS name, 100.0 * AVG({identifier(column.name)} IS NULL) "
        f"AS missing FROM {identifier(table.name)}"
        for table, column in gaps[:BARS]
    )
    return cell(
        "\nUNION ALL ".join(shares),
        """
        ax = df.set_index("name")["missing"][::-1].plot.barh(title="Missing values", xlabel="% of rows", ylabel="")
        ax.bar_label(ax.containers[0], fmt="{:.3g}%", padding=3)
        plt.show()
        print(f"{df['name'][0]} is missing most often, in {df['missing'][0]:.3g}% of rows.")
        """,
    )


def histogram(subject: Subject, field: Field, skewed: bool) -> str:
    bins = "np.geomspace(values.min(), values.max(), 30), logx=True" if skewed else "min(30, int(len(values) ** 0.5) + 1)"
    low, high = field.column.minimum, field.column.maximum
    if isinstance(low, int) and isinstance(high, int) and high - low <= 60 and not skewed:
        bins = "np.arange(values.min() - 0.5, values.max() + 1)"
    return cell(
        rows_of(subject, field),
        f"""
        name = df.columns[0]
        values = df[name].dropna().astype(float)
        values.plot.hist(bins={bins}, edgecolor="white")
        plt.gca().set(title=f"How {{name}} is spread", xlabel=name, ylabel="{_rows(subject)}")
        plt.show()
        low, middle, high = values.quantile([0.25, 0.5, 0.75])
        print(f"The median {{name}} is {{middle:{_form(field)}}}; half lie from {{low:{_form(field)}}} to {{high:{_form(field)}}}.")
        """,
    )


def ranking(subject: Subject, group: Field, value: tuple[str, str], fields: list[Field], form: str, least: int = 1) -> str:
    having = f" HAVING COUNT(*) >= {least}" * (least > 1)
    return cell(
        f"SELECT {select((group.sql, group.label), value)}\nFROM {subject.source(group, *fields)}\n"
        f"WHERE {group.sql} IS NOT NULL GROUP BY 1{having} ORDER BY 2 DESC",
        f"""
        group, value = df.columns
        ranked = df.dropna().set_index(group)[value].astype(float)
        title = f"{{value}} by {{group}}" + (", the top {BARS}" if len(ranked) > {BARS} else "")
        top = ranked.head({BARS}).rename(lambda name: str(name)[:40])
        ax = top[::-1].plot.barh(title=title, xlabel=value, figsize=(8, 1.5 + len(top) / 4))
        ax.bar_label(ax.containers[0], fmt="{{:{form}}}", padding=3)
        plt.show()
        print(f"By {{group}}, {{value}} ranges from {{ranked.iloc[0]:{form}}} for {{ranked.index[0]}} "
              f"to {{ranked.iloc[-1]:{form}}} for {{ranked.index[-1]}}.")
        """,
    )


def totals(subject: Subject, group: Field, measure: Field | None) -> str:
    once = measure and group.column.distinct == subject.table.rows and not group.join
    value = (f"MAX({measure.sql})", measure.label) if measure and once else summary(measure)
    return ranking(subject, group, value, [measure] if measure else [], _form(measure))


def period_of(time: Field) -> str:
    low, high = (str(end) for end in (time.column.minimum, time.column.maximum))
    if len(low) == 4:
        return "year"
    try:
        days = (date.fromisoformat(high[:10]) - date.fromisoformat(low[:10])).days
    except ValueError:  # only months are given
        return "month" if int(high[:4]) - int(low[:4]) <= 30 else "year"
    return "day" if days <= 120 else "month" if days <= 30 * 365 and time.column.distinct > days / 300 else "year"


def trend(subject: Subject, time: Field, measure: Field | None) -> str:
    period = period_of(time)
    sql, frequency = PERIODS[period]
    fields = [time, *([measure] if measure else [])]
    return cell(
        f"SELECT {select((sql.format(time.sql), time.label), summary(measure))}\nFROM {subject.source(*fields)}\n"
        f"WHERE {time.sql} IS NOT NULL GROUP BY 1 ORDER BY 1",
        f"""
        time, value = df.columns
        periods = pd.to_datetime(df[time], format="ISO8601", errors="coerce").dt.to_period("{frequency}")
        series = df[value].astype(float).groupby(periods).first().dropna()
        series.plot(marker="o" if len(series) < 40 else "", title=f"{{value}} by {period}", ylabel=value)
        plt.ylim(bottom={"None" if measure and not measure.adds_up else "min(0, series.min())"})
        plt.show()
        print(f"By {period}, {{value}} was highest in {{series.idxmax()}} ({{series.max():{_form(measure)}}}) "
              f"and lowest in {{series.idxmin()}} ({{series.min():{_form(measure)}}}).")
        """,
    )


def relation(found: Relation) -> str:
    subject, cause, effect = found.subject, found.cause, found.effect
    if cause.kind == "amount":
        return cell(
            rows_of(subject, cause, effect),
            """
            x, y = df.columns[:2]
            known = df[[x, y]].dropna().astype(float)
            shown = known.sample(min(len(known), 2000), random_state=0)
            ax = shown.plot.scatter(x, y, alpha=0.5, title=f"{y} against {x}")
            wide = (known.min() > 0) & (known.max() > 30 * known.median())
            ax.set(xscale="log" if wide[x] else "linear", yscale="log" if wide[y] else "linear")
            plt.show()
            rho = known.corr("spearman").iloc[0, 1]
            print(f"{y} tends to {'rise' if rho > 0 else 'fall'} as {x} rises: their rank correlation is {rho:.2f}.")
            """,
        )
    if effect.kind == "category":
        return _shares(subject, cause, effect)
    value = summary(effect) if effect.kind == "flag" else (f"AVG({effect.sql})", f"mean {effect.label}")
    return ranking(subject, cause, value, [effect], _form(effect, mean=True), least=5 if subject.table.rows > 200 else 1)


def _shares(subject: Subject, cause: Field, effect: Field) -> str:
    cause, effect = sorted((cause, effect), key=lambda field: -field.column.distinct)
    return cell(
        f"SELECT {select((cause.sql, cause.label), (effect.sql, effect.label))}, COUNT(*)\n"
        f"FROM {subject.source(cause, effect)} GROUP BY 1, 2",
        f"""
        group, part, rows = df.columns
        counts = df.dropna().pivot(index=group, columns=part, values=rows).fillna(0).astype(float)
        counts = counts.loc[counts.sum(axis=1).nlargest({BARS}).index]
        shares = 100 * counts.div(counts.sum(axis=1), axis=0)[counts.sum().nlargest(8).index]
        ax = shares[::-1].plot.barh(stacked=True, title=f"{{part}} within each {{group}}", xlabel="% of rows")
        ax.legend(title=part, loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
        plt.show()
        most = shares[(shares.max() - shares.min()).idxmax()]
        print(f"{{part}} is {{most.name}} in {{most.max():.0f}}% of rows where {{group}} is {{most.idxmax()}}, "
              f"and in {{most.min():.0f}}% where it is {{most.idxmin()}}.")
        """,
    )


def change(subject: Subject, time: Field, measure: Field | None, group: Field, periods: tuple[str, str]) -> str:
    when = f"substr({time.sql}, 1, {len(periods[0])})"
    form = _form(measure)
    return cell(
        f"SELECT {select((group.sql, group.label), (when, time.label), summary(measure))}\n"
        f"FROM {subject.source(time, group, *([measure] if measure else []))}\n"
        f"WHERE {when} IN ({', '.join(map(_text, periods))}) GROUP BY 1, 2",
        f"""
        group, time, value = df.columns
        table = df.dropna().pivot(index=group, columns=time, values=value).astype(float){".fillna(0)" if measure is None or measure.adds_up else ".dropna()"}
        before, after = table.columns
        change = table[after] - table[before]
        table = table.loc[change.abs().nlargest({BARS}).index]
        table[::-1].plot.barh(title=f"{{value}} by {{group}}, {{before}} and {{after}}", xlabel=value, color=["lightgrey", "C0"])
        plt.show()
        most = table.iloc[0]
        print(f"By {{group}}, {{value}} changed most for {{most.name}}: from {{most[before]:{form}}} in {{before}} "
              f"to {{most[after]:{form}}} in {{after}}.")
        """,
    )


def _rows(subject: Subject) -> str:
    return "rows of a sample" if subject.table.rows > PLOTTED_ROWS else "rows"


def _form(field: Field | None, mean: bool = False) -> str:
    """The format of its numbers."""
    if field is None:
        return ",.0f"
    size = max(abs(float(end or 0)) for end in (field.column.minimum, field.column.maximum))
    if field.kind == "flag":
        return ".1f"
    whole = isinstance(field.column.maximum, int) and field.adds_up and not mean
    return ",.0f" if size >= 1000 or whole else ",.2f" if size >= 1 else ".3g"


def _text(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"
