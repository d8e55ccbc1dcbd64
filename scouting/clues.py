"""What a column's name suggests that it refers to: a table by its name, or a person by a role."""

from enum import IntEnum

from scouting.names import Name, lexicon, subject, tails, words


class Clue(IntEnum):
    """Why two columns might join, weakest first."""

    SHARED_NAME = 1
    SAME_ROW_NUMBERS = 2
    VALUES = 3
    ROLE = 4
    ABBREVIATED_TABLE_NAME = 5
    PART_OF_TABLE_NAME = 6
    KEY_NAME = 7
    TABLE_NAME = 8
    DECLARED = 9


def terms(text: str) -> frozenset[str]:
    return frozenset("".join(words(term)) for term in text.split())


DIRECTIONS = lexicon("from to src dst source target origin dest destination home away a b")
VAGUE = terms(
    "name title label type value description text index row record serial seq line entry object "
    "unnamed column rank 名 称"
)
CLASSES = terms("type kind status state category class group level 类型 状态 类别")
ANCESTORS = terms("parent prev previous next predecessor successor reply_to 父级 上级")
STAFF = terms(
    "employee emp staff worker agent teacher faculty instructor professor doctor physician 员工 职工 教师"
)
PEOPLE = STAFF | terms("user person member customer client account player student 用户 客户 会员 学生")
JOBS = terms(
    "manager mgr supervisor boss reports_to head lead leader mentor advisor chair rep representative "
    "salesperson assignee assigned_to approver cashier clerk operator 上级 经理 主管 负责人 经办人 审批人"
)
ROLES = JOBS | terms(
    "by author owner creator editor reviewer reporter sender receiver recipient buyer seller follower "
    "followee friend winner loser captain host guest payer payee 创建人 作者 买家 卖家"
)


def aliases(table: str) -> dict[str, Clue]:
    """What a column that refers to `table` may call it."""
    parts = tuple(word for word in subject(table) if not word.isdigit()) or subject(table)
    whole = "".join(parts)
    short = [whole[:end] for end in range(3 if whole.isascii() else 2, len(whole))]
    short += [whole[start:] for start in range(3, len(whole) - 3)]  # hero, of superhero
    if len(words(table)) > 2:
        short.append("".join(word[0] for word in words(table)))
    leading = {"".join(parts[:end]) for end in range(1, len(parts))}  # customer_orders holds no customers
    return (
        {alias: Clue.ABBREVIATED_TABLE_NAME for alias in short if alias not in leading}
        | dict.fromkeys(tails(parts), Clue.PART_OF_TABLE_NAME)
        | {"".join(subject(table)): Clue.TABLE_NAME}
    )


def nouns(name: Name) -> list[str]:
    """What a column may be naming, the most exact first: airport_from names an airport."""
    numbered = tuple(word for word in name.words if word in name.stem or word.isdigit())
    undirected = name.stem[:-1] if name.stem and name.stem[-1] in DIRECTIONS else ()
    return list(dict.fromkeys([*tails(numbered)[:1], *tails(name.stem), *tails(undirected)]))


def role_holders(name: Name) -> list[frozenset[str]]:
    """What the table behind a role may be called, the likeliest first: a manager is an employee."""
    said = tails(name.stem)
    return [holders for roles, holders in ((JOBS, STAFF), (ROLES, PEOPLE)) if not roles.isdisjoint(said)]
