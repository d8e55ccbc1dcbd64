"""Replies kept on disk, so that a repeated experiment is free."""

import logging
from contextlib import suppress
from pathlib import Path

from harness.models.base import Abilities, Model, Request
from harness.models.replies import is_cut_thought
from runs import fingerprint
from runs.events import Reply
from runs.files import write_atomically

log = logging.getLogger(__name__)


class CachedModel:
    """Answers from `folder` what `source`, a model on one server, has answered before."""

    def __init__(self, model: Model, folder: Path, source: str) -> None:
        self._model = model
        self._folder = folder
        self._source = source
        self._warned = False

    def complete(self, request: Request) -> Reply:
        path = self._folder / f"{fingerprint.of_value([self._source, request.fingerprint()])}.json"
        with suppress(OSError, ValueError):  # a missing or damaged entry is a miss
            kept = Reply.model_validate_json(path.read_bytes())
            return kept.model_copy(update={"cached": True, "seconds": 0.0, "waited": 0.0, "retries": 0})
        reply = self._model.complete(request)
        try:
            if (reply.content.strip() or reply.calls) and not is_cut_thought(reply):
                write_atomically(path, reply.model_dump_json(), private=True)
        except OSError as error:
            if not self._warned:
                self._warned = True
                log.warning("Replies are not being cached (%s): give --reply-cache a writable folder.", error)
        return reply

    def abilities(self) -> Abilities:
        return self._model.abilities()

    def close(self) -> None:
        self._model.close()
