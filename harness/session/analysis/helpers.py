"""The two further helpers of a notebook."""

from typing import TYPE_CHECKING

import pandas as pd

from harness.session.analysis.tables import Rows, Sql

if TYPE_CHECKING:
    from harness.session.analysis.forecasting import Forecast
    from harness.session.analysis.predicting import Prediction


class Analyst:
    def __init__(self, sql: Sql) -> None:
        self._sql = sql

    def predict(
        self,
        data: str | pd.DataFrame,
        target: str,
        features: list[str] | None = None,
        time: str | None = None,
    ) -> "Prediction":
        """Predict a column of a table, query or DataFrame from the others. Prints a report and draws a plot.

        The latest rows by `time`, or by the table's own dates, are held out; without dates, random ones.
        """
        from harness.session.analysis.predicting import predict

        found = predict(
            Rows(self._sql, data), target, [features] if isinstance(features, str) else features, time
        )
        print(found.report)
        return found

    def forecast(
        self,
        data: str | pd.DataFrame,
        value: str,
        time: str | None = None,
        periods: int | None = None,
        every: str | None = None,
        how: str | None = None,
    ) -> "Forecast":
        """Forecast a column of a table, query or DataFrame. Prints a report and draws a plot.

        `every` is hour, day, week, month, quarter or year, and `how` is "sum" or "mean" of a period's rows.
        """
        from harness.session.analysis.forecasting import forecast

        found = forecast(Rows(self._sql, data), value, time, periods, every, how)
        print(found.report)
        return found
