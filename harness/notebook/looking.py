"""A vision model describes each plot, and suggests how to improve it."""

import logging

from harness.config.profile import Profile
from harness.config.settings import Settings
from harness.models.base import (
    ContextOverflow,
    ModelTimeout,
    ModelUnusable,
    Request,
    ServiceFailure,
    recordable,
)
from harness.models.connect import open_model
from harness.notebook.notebook import Cell
from harness.repair.text import split_thought
from harness.solvers.meter import Sink
from runs.errors import HarnessError
from runs.events import Replied, Skipped
from runs.wording import shorten

log = logging.getLogger("harness")

REPLY_TOKENS, REPLY_CHARS = 400, 1200


class Viewer:
    def __init__(self, settings: Settings, profile: Profile, sink: Sink) -> None:
        name = settings.vision_model or (settings.model if settings.vision else None)
        if name and name.startswith("local/"):
            raise HarnessError("The embedded engine sees no images; give --vision-model a model on a server.")
        own = {"api_base": settings.vision_api_base, "api_key": settings.vision_api_key}
        chosen = settings.model_copy(update={"model": name, **(own if settings.vision_api_base else {})})
        self.model = open_model(chosen) if name else None
        self.profile = profile
        self.sink = sink

    def look(self, cell: Cell) -> str:
        """Empty without a model. One that fails is not asked again, and the computed descriptions stand."""
        said = []
        for figure in cell.figures:
            if not self.model:
                break
            text = {"type": "text", "text": self.profile.render("look", computed=figure.description)}
            image = {"type": "image_url", "image_url": {"url": f"data:image/png;base64,{figure.png}"}}
            request = Request([{"role": "user", "content": [image, text]}], REPLY_TOKENS, reasoning=False)
            try:
                reply = self.model.complete(request)
            except (ContextOverflow, ModelTimeout, ModelUnusable, ServiceFailure) as error:
                log.warning(f"The vision model failed, so plots are described from their data: {error}")
                self.sink(Skipped(what="the vision model", why=recordable(error)))
                self.close()
                break
            shown = [
                {"role": "user", "content": [{"type": "image_url"}, text]}
            ]  # the notebook has the picture
            self.sink(Replied(purpose="look", request=request.fingerprint(), messages=shown, reply=reply))
            said.append(shorten(split_thought(reply.content)[1].strip(), REPLY_CHARS))
        return "\n".join(said)

    def close(self) -> None:
        if self.model:
            self.model.close()
            self.model = None
