"""An answer is a table of exact values; text is made from it only at the end."""

import csv
import io

from pydantic import BaseModel, ConfigDict

from runs import fingerprint

Cell = None | bool | int | float | str


class Answer(BaseModel):
    model_config = ConfigDict(frozen=True, ser_json_inf_nan="constants")

    columns: list[str]
    rows: list[list[Cell]]

    def fingerprint(self) -> str:
        return fingerprint.of_value([self.columns, self.rows])

    def to_csv(self) -> str:
        """The text of `prediction.csv`. A null is an empty field, quoted where it is alone on its line."""
        text = io.StringIO()
        writer = csv.writer(text, lineterminator="\r\n")
        writer.writerow(self.columns)
        writer.writerows(self.rows)
        return text.getvalue()
