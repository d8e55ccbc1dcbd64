"""What a question's wording says about the shape of its query, in English and Chinese."""

import re

from scouting.relevance import terms

MOST_DEFINITIONS, DEFINITION_CHARS = 4, 300
NUMBER_WORDS = {
    word: value
    for words in (
        "zero one two three four five six seven eight nine ten eleven twelve",
        "zero once twice",
        "zero single multiple",
        "零 一 二 三 四 五 六 七 八 九 十",
        "〇 壹 两",
    )
    for value, word in enumerate(words.split())
}
SCALES = {"thousand": 1e3, "k": 1e3, "million": 1e6, "billion": 1e9, "万": 1e4, "亿": 1e8, "%": 0.01}
_AMOUNT = rf"(\d+|{'|'.join(NUMBER_WORDS)})"
_EXTREME = (
    r"(?<!at )(most|least)|best|worst|top|(with|ha(s|ve|d|ving)) (the |a )?m(ax|in)(imum|imal)?"
    r"|(?!\w*(inter|cont|prot|qu|for|harv|arr|inv|sugg|dig|manif|w|hon|mod)est\b)\w{3,}est|(low|new|few|slow)est"
)
_FROM_END_TO_END = re.compile(
    r"(?i)\b(\w+est|most|least|high|low|large|small|old|young|new)( \w+)? to (the )?"
    r"(\w+est|most|least|high|low|large|small|old|young|new)\b"
)
_MONTHS = "january|february|march|april|(?<=in )may|june|july|august|september|october|november|december"

# The English words and the Chinese characters of each cue.
_CUES = {
    "count": (
        r"how (many|often)|(number|amount)s? of|count\w*(?<!country)(?<!countries)(?<!county)",
        "多少|几|数量|[个笔次人]数",
    ),
    "sum": (r"total\w*|sum|combined|altogether|overall|how much|in all|spent|cumulative", "[总合共累]"),
    "average": (r"averages?|avg|mean|median", "平均|均值"),
    "bound": (r"max\w*|min|minimum|minimal|range", "最[大小高低]值"),
    "extreme": (_EXTREME, "最|前[\\d一二三五十]"),
    "frequent": (
        r"(?<!at )(most|fewest|least)( \w+)? \w+s|(most|least) (common|frequent|popular|often)\w*"
        r"|\w+st (number|count|amount) of",
        "最[多少常]",
    ),
    "tally": (
        rf"(at least|at most|(more|fewer|less) than|over|exactly) {_AMOUNT} (\w+ )?\w+s"
        rf"|than (once|twice|one \w+)|{_AMOUNT} or (more|fewer) \w+|multiple",
        r"(至少|超过)\w+?[个次笔家]",
    ),
    "grouped": (r"each", "[每各]"),
    "each": (r"each|every|per|(?<!ed )by", "[每各按]"),
    "threshold": (
        rf"at (least|most)|(more|fewer|less|greater) than|(over|under|above|below|exactly|only) {_AMOUNT}"
        r"|or (more|fewer|less)|multiple|exceed\w*",
        "至少|至多|超过|[少多大小高低]于|以[上下]",
    ),
    "negation": (
        r"not|no|never|neither|nor|none|without|except|exclud\w+|leav\w+ out|other than|un\w+ed|\w+n't",
        "[不没未无非]",
    ),
    "missing": (r"null|missing|unknown|known|empty|blank|recorded", "空|缺"),
    "both": (r"both|and also|as well as|but also", "同时|既"),
    "either": (r"either|or(?! (more|fewer|less|her|equal))", "或"),
    "distinct": (r"distinct|different|unique", "不同"),
    "pattern": (
        r"contain\w*|substring|letters?|words?|(start|begin|end)\w* with|includ\w+|like"
        r"|\w+['\"] in (its|their|the)",
        "包含|开头|结尾",
    ),
    "order": (
        r"order\w*|sort\w*|rank\w*|ascending|descending|(in|de)creasing|alphabetical\w*|first|last",
        "排[序名列]|[升降]序",
    ),
    "first": (r"(first|last)(?![ _]?names?| and last| or last)", "第一|最后"),
    "then": (r"then|ties?", "再按|其次"),
    "compared": (
        rf"(than|above|below|same)\b.*\b(average|mean|max\w*|min\w*|any|all|as|{_EXTREME})"
        r"|\w+er than (that of )?(?-i:[A-Z])\w+",
        "[高低大小]于.*平均",
    ),
    "share": (r"percent\w*|ratio|proportion|share|fraction|rate", "比例|占比|百分|率"),
    "arithmetic": (
        r"difference|times|plus|minus|divided|how (much|many) (\w+ )?(more|less|fewer)|revenue|per",
        "差|倍",
    ),
    "time": (rf"years?|months?|days?|dates?|weeks?|quarters?|hours?|\d{{4}}|{_MONTHS}", "[年月日周]|季度"),
    "month": (_MONTHS, "\\d月"),
    "rounding": (r"round\w*|decimals?", "小数"),
    "everything": (r"(all|full|every) (the )?(info\w*|details?|columns|fields|data)|everything", "所有信息"),
}
CUES = {name: re.compile(rf"\b({words})\b|{han}", re.IGNORECASE) for name, (words, han) in _CUES.items()}
_UNDERSTOOD = re.compile(
    r"\b(the|what|which|who|how|of|is|are|list|show|find|give|for)\b|[\u4e00-\u9fff]", re.IGNORECASE
)
_QUALIFIER = re.compile(
    r"(?<=\w\w\w)(?<!for),? (who|whose|that|which|where|with|without|has|have|had"
    r"|(ordered|sorted|ranked) |in \w+ order)\b(?! (?:it|they))",
    re.IGNORECASE,
)
_NUMBER = re.compile(rf"(?<![\d.])(\d[\d,]*(?:\.\d+)?) ?({'|'.join(SCALES)})?", re.IGNORECASE)


def cues(question: str) -> set[str]:
    """In another language, anything may be asked."""
    understood = is_understood(question)
    question = _FROM_END_TO_END.sub("sorted", question)
    return {name for name, cue in CUES.items() if not understood or cue.search(question)}


def is_understood(question: str) -> bool:
    return bool(_UNDERSTOOD.search(question))


def defining(question: str, notes: str) -> list[str]:
    """The lines of the notes that define a term of the question, as in "**Term**: meaning"."""
    asked = terms(question)
    lines = [line.strip(" -*\t").replace("**", "") for line in notes.splitlines()]
    heads = [re.match(r"([^:：=]{1,60}?)(?:[:：=]| means | is | are )\s*\S", line) for line in lines]
    found = [head.string for head in heads if head and terms(head[1]) and terms(head[1]) <= asked]
    return [line[:DEFINITION_CHARS] for line in found[:MOST_DEFINITIONS]]


def requested(question: str) -> str:
    """The parts of a question that say what to show, without those that say which rows or in what order."""
    question = re.sub(r",? ((along|together) with|with (their|its))\b", " and", question)
    asking = "how|what|which|list|show|give|find|return|tell"
    clauses = re.split(rf"[.?!;。？]\s*|(?=(?:,? and|,) (?!which (?:is|are|ha))(?:{asking})\b)", question)
    return " ".join(_QUALIFIER.split(clause)[0] for clause in clauses)


def listed(question: str) -> int:
    """How many things the question asks to see."""
    wanted = re.sub(r"(?i)^(for|in|among|of) [^,]*,", "", requested(question))
    return 1 + len(re.findall(r",? and |,|、|和|及| as well as ", wanted))


def numbers(text: str) -> set[str]:
    """The numbers that a query might take from this text, as SQL spells them."""
    words = re.findall(r"at once|[a-z]+|\S", text.lower())
    found = {str(NUMBER_WORDS[word]) for word in words if word in NUMBER_WORDS}
    if re.search(r"(?i)\b(positive|negative)\b|[正负]", text):
        found.add("0")
    found.update(re.findall(r"(?<![^\s(])-\d+(?:\.\d+)?", text))
    for digits, scale in _NUMBER.findall(text):
        grouped = re.fullmatch(r"\d{1,3}(,\d{3})+(\.\d+)?,?", digits)
        plain = [digits.replace(",", "")] if grouped else list(filter(None, digits.split(",")))
        found.update(plain)
        if scale:
            found.add(f"{float(plain[-1]) * SCALES[scale.lower()]:.12g}")
    return found


def bounds(text: str) -> dict[str, bool]:
    """For each number that plainly bounds something: whether the bound itself is included."""
    figure = rf"(?:\d[\d,.]*(?<![,.])|(?:{'|'.join(NUMBER_WORDS)})\b)"
    wordings = {
        False: rf"(?:than|over|under|above|below|exceed\w*|超过|[大小多少高低]于) ?({figure})",
        True: rf"(?:at least|at most|not? \w+ than|至少|至多|不超过|不[大小多少高低]于) ?({figure})"
        rf"|({figure})(?: \w+)? (?:or|and) (?:more|fewer|less|\w+er|above|below|under)\b",
    }
    found = {
        (hit.end(hit.lastindex or 0), number): included
        for included, wording in wordings.items()
        for hit in re.finditer(wording, text.lower())
        for number in numbers(hit[hit.lastindex or 0])
    }
    said = {(number, included) for (_, number), included in found.items()}
    plain = {number: included for number, included in said if (number, not included) not in said}
    return {} if re.search(r"(?i)equal|inclusive|等于|含", text) else plain


def phrases(text: str) -> set[str]:
    """What may be a value: quoted text, a name in capitals inside a sentence, or a code with digits."""
    quoted = re.findall(r"""(?<![A-Za-z])["'“‘「`]([^"'“”‘’「」`\n]{1,80})["'”’」`]""", text)
    named = re.findall(r"(?<=[\w,;:] )[A-Z][\w-]*(?: [A-Z\d][\w-]*)*", text)
    return {*quoted, *named, *re.findall(r"[A-Za-z]+-?\d[A-Za-z\d-]*", text)}
