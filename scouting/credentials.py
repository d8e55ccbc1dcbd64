"""Columns that hold passwords and keys. A briefing names them, and shows nothing of their values."""

import re
from pathlib import PurePosixPath

from scouting.briefing import Column, Table
from scouting.names import words
from scouting.notes import Note
from scouting.sample import ColumnSample, TableSample

WITHHELD = Note("remark", "may hold credentials, so no values are shown")
NAME = re.compile(
    r"\b(pass ?(word|wort|wd|phrase|code)|pwd?|secret|credential|cv[vc]|salt hash"
    r"|(api|access|private|secret|account|auth|client|licen[cs]e|ssh|encryption|signing) ?key"
    r"|(api|access|auth|refresh|session|bearer|reset|id|bot) ?token|(connection|conn) ?(string|str)"
    r"|kennwort|contraseña|senha|mot de passe|wachtwoord|hasło|пароль|密 码|口 令|密 钥|パスワード)\b"
    r"|(^| )(token|pin|pass)( code| hash)?$"
)
FILE = re.compile(r"\b(pass ?(word|wd)|secret|credential|creds?|service account|token|api ?key|密 码)\b")
SHAPE = re.compile(
    r"PRIVATE KEY-----|\b(AKIA|ASIA)[0-9A-Z]{16}\b"
    r"|\b(sk|pk|rk|gh[pousr]|xox[abp]|hf|glpat)[-_](?=\S*\d)[\w-]{16,}"
    r"|\beyJ[\w-]{8,}\.[\w-]{8,}\.|^\$(2[aby]|argon2\w*|[156y])\$|^pbkdf2|\bAIza[\w-]{30,}|://[^/\s:@]*:[^/\s@]+@"
    r"""|(?i:(password|passwd|pwd|secret|api_?key|token)["']?\s*(=|["']:)\s*\S)"""
)
EXAMINED = 200
FEW_ROWS = 30
SHORTEST_TOKEN = 12


def withheld(table: Table, sample: TableSample) -> Table:
    hidden = {*secret_columns(sample), *(column.name for column in table.columns if WITHHELD in column.notes)}
    if not hidden:
        return table
    columns = [
        Column(name=c.name, type=c.type, nulls=c.nulls, distinct=c.distinct, notes=[WITHHELD])
        if c.name in hidden
        else c.model_copy(update={"findings": [f for f in c.findings if f.kind != "look-alike"]})
        for c in table.columns
    ]
    notes = [Note(note.kind, note.text) for note in table.notes if not note.detail]  # details quote cells
    findings = [found for found in table.findings if not any(name in found.claim for name in hidden)]
    return table.model_copy(update={"columns": columns, "notes": notes, "findings": findings})


def secret_columns(table: TableSample) -> set[str]:
    hidden = {column.name for column in table.columns if _is_secret(column)}
    names = (table.name, PurePosixPath(table.profile.source).stem)
    if any(FILE.search(_spaced(name)) for name in names) and (hidden or table.rows <= FEW_ROWS):
        return {column.name for column in table.columns}
    for labels, values in zip(table.columns, table.columns[1:], strict=False):  # settings, one to a row
        texts = list(labels.counts)[:EXAMINED] if labels.is_text and labels.looks_unique() else []
        if any(re.fullmatch(r"[\w.-]+", text) and NAME.search(_spaced(text)) for text in texts):
            hidden |= {values.name} if values.is_text else set()
    return hidden


def _is_secret(column: ColumnSample) -> bool:
    texts = [value for value in list(column.counts)[:EXAMINED] if isinstance(value, str)]
    if any(map(SHAPE.search, texts)):
        return True
    named = NAME.search(_spaced(column.name))
    if not named or set(column.counts) <= {0, 1} or (column.says.is_time or column.says.is_amount):
        return False
    if named[0].strip() in ("token", "pass"):  # also ordinary words
        return column.looks_unique() and any(
            len(text) >= SHORTEST_TOKEN or not text.isalpha() for text in texts
        )
    return True


def _spaced(name: str) -> str:
    return " ".join(words(name))
