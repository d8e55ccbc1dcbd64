"""The time and memory of `explore --no-model` on a large generated file, with nothing cached."""

import tempfile
from pathlib import Path

import click
import nbformat
import suite as suites
from bench_load import COLUMNS, orders, write_csv


@click.command(help=__doc__)
@click.option("--rows", default=1_000_000, show_default=True)
def main(rows: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        data, out = write_csv(Path(folder) / "orders.csv", COLUMNS, orders(rows)), Path(folder) / "out.ipynb"
        measured = suites.harness("explore", data, "--out", out, "--no-model", sample_every=0.2)
        outputs = [output for cell in nbformat.read(out, 4).cells for output in cell.get("outputs", [])]
    plots = sum("image/png" in output.get("data", {}) for output in outputs)
    print(
        f"{rows:,} rows: {plots} plots in {measured.seconds:.1f} s; peak summed PSS {measured.peak_mb:.0f} MB"
    )


if __name__ == "__main__":
    main()
