"""A reviewer, in a fresh context, may send another solver's answer back once."""

from harness.solvers.consulting import consult, preview
from harness.solvers.loop import Loop, Wrapper
from runs.events import Judged, Stop

CODE_CHARS = 6000


class Review(Wrapper):
    def solve(self, loop: Loop) -> Stop:
        reason = self.inner.solve(loop)
        if reason == "answered":
            with self.attempt.optional("the review"):
                if objection := self._objection(loop):
                    loop.send_back(objection)
        return reason

    def _objection(self, loop: Loop) -> list[str]:
        from harness.query.provenance import behind, last_query

        attempt = self.attempt
        source = behind(last_query(attempt.ran))
        shown = {
            "code": "\n\n".join(ran.code for ran in attempt.ran if not ran.failed)[-CODE_CHARS:],
            "answer": preview(attempt.answer),
            "source": source,
            "records": source and attempt.probe(source),
        }
        verdict, reasons = consult(attempt, "review", ["accept", "revise"], **shown)
        objection = [reasons or loop.say("no_reason")] if verdict == "revise" else []
        attempt.sink(Judged(by="reviewer", answer=attempt.answer.fingerprint(), doubts=objection))
        return objection
