"""The helpers of a notebook that runs in Jupyter."""

import logging
from functools import partial

from harness.session.analysis import style
from harness.session.analysis.helpers import Analyst
from harness.session.database import Database
from harness.session.helpers import Helpers
from harness.session.session import ask_host
from harness.solvers.interactive import Interactive


class Data:
    def __init__(self, opened: Interactive) -> None:
        prepared = opened.prepared
        helpers = Helpers(
            Database(f"{prepared.database.as_uri()}?mode=ro&immutable=1"), partial(ask_host, opened.host)
        )
        analyst = Analyst(helpers.sql)
        self.schema, self.sql, self.prose_helper = helpers.schema, helpers.sql, helpers.prose_helper
        self.predict, self.forecast = analyst.predict, analyst.forecast
        style.use()
        for warning in prepared.warnings:
            logging.getLogger("harness").warning(warning)
