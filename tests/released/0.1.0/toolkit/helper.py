def total_grams(courier: str) -> float:
    """The weight that a courier carried."""
    return sql("SELECT SUM(grams) * 1.0 FROM parcels WHERE grams > 0 AND courier = ?", [courier]).iloc[0, 0]
