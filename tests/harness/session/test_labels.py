YEARS = [[2023, 10], [2024, 20]]
KEPT = {
    "pd.Series({2023: 10, 2024: 20})": YEARS,
    "pd.Series({2024: 20, 2023: 10, 2022: 0}, name='n').sort_values()[lambda s: s > 0]": YEARS,
    "pd.Series({0: 5, 1: 7})": [[0, 5], [1, 7]],
    "pd.Series([10, 20], [2023, 2024]).to_frame('n')": YEARS,
    "pd.Series([10, 20], index=range(2023, 2025))": YEARS,
    "pd.Series([10, 20]).set_axis([2023, 2024])": YEARS,
    "s = pd.Series([10, 20]); s.index = [2023, 2024]; s": YEARS,
    "s = pd.Series(dtype=int); s[2023] = 10; s[2024] = 20; s": YEARS,
    "pd.DataFrame({'n': [10, 20]}, index=[2023, 2024])": YEARS,
    "pd.DataFrame({'n': {2023: 10, 2024: 20}})": YEARS,
    "pd.DataFrame({'n': pd.Series({2023: 10, 2024: 20})})": YEARS,
    "pd.DataFrame.from_dict({2023: [10], 2024: [20]}, orient='index')": YEARS,
    "{'n': {2023: 10, 2024: 20}}": YEARS,
    "{2023: {'n': 10}, 2024: {'n': 20}}": YEARS,
    "pd.Series({2023: 10, 2024: 20}).reset_index()[['index', 0]]": YEARS,
    "pd.Series({(2023, 1): 10})": [[2023, 1, 10]],
    "pd.concat({2023: pd.Series([10]), 2024: pd.Series([20])})": YEARS,
    "pd.Series([1, 1, 0]).value_counts()": [[1, 2], [0, 1]],
    "df.groupby(df.id - df.customer_id).size()": [[0, 2], [2, 1]],
    "df.groupby(df.customer_id.to_numpy()).size()": [[1, 2], [2, 1]],
}
DROPPED = {
    "df[df.id > 1].city": [["Lima"], ["Oslo"]],
    "(df.id * df.customer_id)[1:]": [[4], [3]],
    "pd.Series(range(3000))[2023:2025]": [[2023], [2024]],
    "pd.DataFrame([{'n': 1}, {'n': 2}]).sort_values('n', ascending=False)": [[2], [1]],
    "pd.DataFrame({'n': 1}, index=[0])": [[1]],
    "pd.DataFrame({'city': df.city[1:]})": [["Lima"], ["Oslo"]],
    "pd.DataFrame([row for _, row in df[['id']][1:].iterrows()])": [[2], [3]],
    "pd.Series([8, 9], index=df.index[1:])": [[8], [9]],
    "pd.concat([df.id[2:], df.id[:1]])": [[3], [1]],
    "df[1:].apply(lambda row: pd.Series({'n': row.id}), axis=1)": [[2], [3]],
    "pd.Series({2023: 10, 2024: 20}).reset_index(drop=True)[1:]": [[20]],
    "df.groupby('city').id.nlargest(1)": [["Lima", 2], ["Oslo", 3]],
}


def test_labels_that_a_cell_chose_are_kept_and_row_numbers_are_not(session, host):
    session.run("df = sql('SELECT * FROM orders')")
    saved = {}
    for code in KEPT | DROPPED:
        before, _, answer = code.rpartition("; ")
        result = session.run(f"{before}\nwrite_answer({answer})")
        saved[code] = result.output if result.failed else host.answers[-1].rows
    assert saved == KEPT | DROPPED
