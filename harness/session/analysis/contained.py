"""Plots and the further helpers in a worker, which loads all that it needs before it shuts itself in."""

import importlib
import warnings

import matplotlib as mpl
import matplotlib.pyplot as plt

from harness.session.analysis import figures, style
from harness.session.analysis.helpers import Analyst
from harness.session.analysis.tables import Sql
from harness.session.cell import Extension
from harness.session.check import ANALYSIS_MODULES


def extension(sql: Sql) -> Extension:
    for module in ("predicting", "forecasting"):
        importlib.import_module(f"{__package__}.{module}")
    mpl.use("agg")
    style.use()
    warnings.filterwarnings("ignore", ".*non-interactive|Glyph")
    analyst, font = Analyst(sql), style.chinese_font()
    names = {"plt": plt, "predict": analyst.predict, "forecast": analyst.forecast}
    return Extension(names, ANALYSIS_MODULES, figures.take, [font[1].resolve().parent] if font else [])
