"""Fee rules. A rule whose field is null or an empty list applies to every value of that field."""

import json


def average_fee(
    card_scheme: str,
    transaction_value: float,
    is_credit: bool | None = None,
    account_type: str | None = None,
    mcc_description: str | None = None,
) -> float:
    """The average fee in EUR that a card scheme would charge for a transaction of that value."""
    rules = _rules(card_scheme, is_credit, account_type, None, mcc_description)
    return (rules.fixed_amount + rules.rate * transaction_value / 10000).mean()


def fee_ids(account_type: str | None = None, aci: str | None = None) -> list[int]:
    """The IDs of the fees that apply to an account type and an ACI."""
    return sorted(_rules(None, None, account_type, aci, None).ID)


def _rules(card_scheme, is_credit, account_type, aci, mcc_description):
    rules = sql("SELECT * FROM fees")
    if card_scheme is not None:
        rules = rules[rules.card_scheme == _stored(card_scheme, rules.card_scheme, "card scheme")]
    if is_credit is not None:
        rules = rules[rules.is_credit.isna() | (rules.is_credit == is_credit)]
    if account_type is not None:
        rules = _admitting(rules, "account_type", {_letter(account_type, "account type")})
    if aci is not None:
        rules = _admitting(rules, "aci", {_letter(aci, "ACI")})
    if mcc_description is not None:
        codes = sql("SELECT mcc, description FROM merchant_category_codes")
        meant = codes.description == _stored(mcc_description, codes.description, "MCC description")
        rules = _admitting(rules, "merchant_category_code", set(codes.mcc[meant].astype(int)))
    return rules


def _admitting(rules, field, values):
    lists = [json.loads(text) for text in rules[field].fillna("[]")]
    return rules.loc[[not listed or not values.isdisjoint(listed) for listed in lists]]


def _stored(text, column, what):
    """The value that is spelt so, or else the only one that contains the text."""
    wanted, values = text.strip(" ,.?").casefold(), column.dropna().unique()
    found = [value for value in values if value.casefold() == wanted]
    found = found or [value for value in values if wanted in value.casefold()]
    if len(found) != 1:
        raise ValueError(f"{len(found)} values match the {what} {text!r}; give it as it is stored.")
    return found[0]


def _letter(text, what):
    letter = text.strip(" ,.?").upper()
    if len(letter) != 1 or not letter.isalpha():
        raise ValueError(f"An {what} is one letter, not {text!r}.")
    return letter
