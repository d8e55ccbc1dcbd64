"""Rewrite a valid query that cannot be what was meant. Results change, so the user is told."""

from harness.query.rewriting import filters, grain, numbers, outputs

BEFORE_MENDING = (filters.absence, filters.membership_keys, outputs.near_names)
AFTER_MENDING = (
    outputs.ambiguous_columns,
    filters.stored_values,
    filters.invented_filters,
    outputs.names_for_ids,
    outputs.unasked_columns,
    grain.needless_joins,
    grain.counted_measure,
    grain.grouping,
    outputs.names_for_ids,  # again, for the groups that are now shown
    outputs.listed_statistics,
    grain.counted_thing,
    grain.counted_table,
    grain.multiplied_count,
    filters.contradiction,
    filters.list_members,
    numbers.strictness,
    numbers.text_as_number,
    numbers.nulls_last,
    numbers.whole_division,
    numbers.runner_up,
    grain.counted_groups,
)
