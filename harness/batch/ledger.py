"""One task's records and prediction, kept up to date as its attempts' events arrive."""

from harness.batch.resume import kept
from harness.batch.schedule import Standing
from runs import trace, vote
from runs.events import Answered, Event, Finished, Started
from runs.folder import RunFolder
from runs.trace import Trace

SALVAGED = 0
"""The number of an attempt that is being made again, and whose answer stands until there is another."""


class Ledger:
    def __init__(self, folder: RunFolder, standing: Standing, replacing: bool, remember: bool) -> None:
        self.folder, self.standing, self.id = folder, standing, standing.task.id
        self.live: dict[int, Trace] = {}
        self.replacing = replacing
        """An earlier run's record is on disk, and nothing is written until this one can take its place."""
        self.held: list[Trace] = []
        """The attempts that have finished meanwhile."""
        self.foreign = False
        self.vote: vote.Vote | None = None
        self.made: dict[int, Trace] | None = {} if remember else None
        """This run's attempts, by their numbers. A long run would fill the memory with them."""
        if not self._meets_foreign() and not replacing:
            traces = self.traces()
            standing.ballots = {each.started.attempt: vote.ballot(each) for each in traces if kept(each)}
            self._salvage([each for each in traces if not kept(each)])

    def traces(self) -> list[Trace]:
        return self.held if self.replacing else self.folder.traces(self.id)

    def record(self, number: int, event: Event) -> None:
        if isinstance(event, Started):
            lost = self.live.pop(number, Trace())  # with the worker that made it
            if lost.answer and not self.replacing and not self._meets_foreign():
                self._salvage([lost])
            self.live[number] = Trace()
        attempt = self.live[number]
        attempt.events.append(event)
        if self.made is not None:
            self.made[number] = attempt
        if not self.replacing:
            self._write(number, event)
        if isinstance(event, Finished):
            self.standing.running.remove(number)
            self.standing.ballots[number] = vote.ballot(self.live.pop(number))
            self.held += [attempt] if self.replacing else []
            if event.reason == "bad_input":
                self.standing.most = 0
        if not isinstance(event, Answered | Finished) or self._meets_foreign():
            return
        if self.replacing and self._can_replace():
            self._replace()
        if not self.replacing and not self._publish() and kept(attempt):
            vote.withdraw(self.folder, self.id)

    def _write(self, number: int, event: Event) -> None:
        path = self.folder.trace_path(self.id, number)
        if isinstance(event, Started):
            path.parent.mkdir(exist_ok=True)
            path.write_bytes(b"")
        trace.append(path, event)
        if isinstance(event, Answered) and self.standing.salvaged:
            self.folder.trace_path(self.id, SALVAGED).unlink(missing_ok=True)
            self.standing.salvaged = None

    def _meets_foreign(self) -> bool:
        """A prediction that someone else wrote or edited stays as it is, and its task is left alone."""
        if self.foreign or vote.is_foreign(self.folder, self.id):
            self.foreign, self.standing.halted = True, "foreign"
        return self.foreign

    def _can_replace(self) -> bool:
        """With an attempt that has answered and ended, or once every attempt has had a fair try in vain."""
        over = not (self.standing.running or self.standing.halted or self.standing.wants_attempt())
        return any(kept(each) and each.answer for each in self.held) or (over and all(map(kept, self.held)))

    def _replace(self) -> None:
        old = set(self.folder.trace_paths(self.id))
        if not any(each.answer for each in self.held):
            vote.withdraw(self.folder, self.id)  # while the old records still show whose it is
        for each in [*self.held, *self.live.values()]:
            path = self.folder.trace_path(self.id, each.started.attempt)
            trace.write(path, each)
            old.discard(path)
        for path in old:
            path.unlink()
        self.replacing, self.held = False, []

    def _salvage(self, redone: list[Trace]) -> None:
        """If one of these has the best answer, move its record out of the way of its retry."""
        result = self._publish(*redone)
        for each in redone:
            if result and result.winner == (number := each.started.attempt):
                moved = each.renumbered(SALVAGED)
                trace.write(self.folder.trace_path(self.id, SALVAGED), moved)
                self.standing.salvaged = vote.ballot(moved)
                if self.made is not None:
                    self.made[SALVAGED] = moved
                self._publish()
                if number != SALVAGED:
                    self.folder.trace_path(self.id, number).unlink()

    def _publish(self, *redone: Trace) -> vote.Vote | None:
        standing, unfinished = self.standing, [*self.live.values(), *redone]
        ballots = [*standing.ballots.values(), *(vote.ballot(each) for each in unfinished if each.answer)]
        ballots += [standing.salvaged] if standing.salvaged else []
        result = self.vote = vote.publish(self.folder, self.id, ballots)
        if result and result.firm:
            standing.count(result)
        return result
