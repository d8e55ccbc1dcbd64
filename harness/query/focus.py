"""The fewest tables that account for a question's words, and the joins between them."""

import heapq
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence

from scouting.briefing import Briefing, Join
from scouting.names import FILLER
from scouting.notation.words import stem
from scouting.relevance import Match, rank, terms

MOST_TABLES = 5
HUB_COST = 1.5
LEAST_GAIN = 0.45
TABLE_WEIGHT, VALUE_WEIGHT, ROOT_WEIGHT = 2.0, 2.0, 0.7  # against 1 for a whole column's name
ENDING_LETTERS = 2


def focus(briefing: Briefing, question: str, needed: Collection[str] = ()) -> list[Match]:
    ranked = rank(briefing, question)
    references = {(join.left_table, join.left_column) for join in briefing.joins}
    offers = {match.table.name: _offer(match, terms(question), references) for match in ranked}
    chosen: list[str] = []
    covered: dict[str, float] = defaultdict(float)

    def gain(name: str) -> float:
        return sum(max(weight - covered[term], 0) for term, weight in offers[name].items())

    def wanted() -> Iterator[str]:
        yield from needed
        while offers and len(chosen) < MOST_TABLES and gain(best := max(offers, key=gain)) >= LEAST_GAIN:
            yield best

    for best in wanted():
        links = route(briefing.joins, chosen, best) or []
        for name in dict.fromkeys([best, *(name for join in links for name in ends(join))]):
            if name not in chosen:
                chosen.append(name)
                covered.update(
                    {term: max(weight, covered[term]) for term, weight in offers.get(name, {}).items()}
                )
    by_name = {match.table.name: match for match in ranked}
    return [by_name[name] for name in chosen] or ranked[:MOST_TABLES]


def ends(join: Join) -> tuple[str, str]:
    return join.left_table, join.right_table


def route(joins: Sequence[Join], reached: Collection[str], goal: str) -> list[Join] | None:
    """The best way from any reached table to `goal`, in order. None if there is none.

    Two tables that refer to one hub, such as a list of countries, have little to do with each other. So a way
    that goes up to a table and down again counts as longer than one through a table of links.
    """
    ways: list[tuple[float, list[int], str, bool]] = [(0, [], name, False) for name in sorted(reached)]
    done = set()
    while ways:
        cost, way, here, came_up = heapq.heappop(ways)
        if here == goal:
            return [joins[at] for at in way]
        if (here, came_up) in done:
            continue
        done.add((here, came_up))
        for at, join in enumerate(joins):
            for near, far, is_up in ((*ends(join), True), (*ends(join)[::-1], False)):
                if near == here and far not in reached:
                    step = (
                        1
                        + HUB_COST * (came_up and not is_up)
                        + HUB_COST * (join.cardinality == "many-to-many")
                    )
                    heapq.heappush(ways, (cost + step, [*way, at], far, is_up))
    return None


def likeness(name: str, asked: Collection[str]) -> dict[str, float]:
    """For each asked term in the name: how much of the name the question accounts for."""
    own = terms(name) - FILLER or terms(name)
    hits = {term: max((_alike(term, word) for word in own), default=0) for term in asked}
    share = min(sum(hits.values()) / max(len(own), 1), 1)
    return {term: share for term, hit in hits.items() if hit}


def is_named(name: str, asked: Collection[str]) -> bool:
    """Whether the question accounts for most of the name."""
    return max(likeness(name, asked).values(), default=0) > 0.5


def _offer(match: Match, asked: Collection[str], references: set[tuple[str, str]]) -> dict[str, float]:
    """What this table would account for. A column that only refers to another table speaks for that one."""
    table = match.table
    links_only = all((table.name, column.name) in references for column in table.columns)
    offer = {
        term: (1 if links_only else TABLE_WEIGHT) * share**2
        for term, share in likeness(table.name, asked).items()
    }
    for column in table.columns:
        worth = 0.5 if (table.name, column.name) in references else 1
        for term, share in likeness(column.name, asked).items():
            offer[term] = max(offer.get(term, 0), worth * share)
        offer |= {f"={value.lower()}": VALUE_WEIGHT for value in match.columns.get(column.name, [])}
    return offer


def _alike(one: str, other: str) -> float:
    if one == other:
        return 1
    short, long = sorted(map(stem, (one, other)), key=len)
    inside = len(short) >= 4 and (
        long.startswith(short[: max(len(short) - ENDING_LETTERS, 4)]) or long.endswith(short)
    )
    return ROOT_WEIGHT if short == long or inside else 0
