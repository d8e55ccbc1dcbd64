"""The model's persistent Python session, which runs in a contained child process."""

from harness.session.api import CellResult, HelperError, Host, Limits, ProseResult
from harness.session.kernel import containment
from harness.session.launch import warm_up
from harness.session.session import Session

__all__ = ["CellResult", "HelperError", "Host", "Limits", "ProseResult", "Session", "containment", "warm_up"]
