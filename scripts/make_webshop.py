"""Writes examples/webshop: invented orders with a season, and a courier whose parcels come back in March."""

import csv
import math
import random
from collections.abc import Iterator
from datetime import date, timedelta
from pathlib import Path

PRODUCTS = [
    (11, "Kettle", "Kitchen", 32),
    (12, "Teapot", "Kitchen", 24),
    (13, "Rain coat", "Clothes", 70),
    (14, "Boots", "Clothes", 95),
    (15, "Lamp", "Home", 45),
    (16, "Blanket", "Home", 38),
]


def orders() -> Iterator[list[object]]:
    chance, number = random.Random(0), 1000
    for step in range(821):
        day = date(2024, 1, 1) + timedelta(step)
        season = 1 + 0.35 * math.cos((day.month - 12) * math.pi / 6)
        for _ in range(round(chance.uniform(0.6, 1.4) * season * (3 + step / 500))):
            number += chance.randint(1, 3)
            product, _, category, price = chance.choice(PRODUCTS)
            courier, quantity = chance.choice(["Arrow", "Dove", "Hare"]), chance.choice([1, 1, 1, 2, 2, 3])
            late = courier == "Hare" and day >= date(2026, 3, 1)
            days = round(chance.lognormvariate(1.1, 0.35)) + 7 * late
            risk = 0.02 + 0.12 * (category == "Clothes") + 0.06 * max(days - 3, 0)
            total = round(price * quantity * chance.uniform(0.85, 1), 2)
            known = chance.random() > 0.03
            yield [
                number,
                day,
                product,
                quantity,
                total,
                courier,
                days if known else "",
                int(chance.random() < risk),
            ]


def main() -> None:
    header = [
        "order_id",
        "ordered_on",
        "product_id",
        "quantity",
        "total",
        "courier",
        "delivery_days",
        "returned",
    ]
    files = {
        "orders": [header, *orders()],
        "products": [["product_id", "name", "category", "price"], *PRODUCTS],
    }
    for name, rows in files.items():
        with (Path(__file__).parents[1] / "examples" / "webshop" / f"{name}.csv").open(
            "w", newline=""
        ) as file:
            csv.writer(file, lineterminator="\n").writerows(rows)  # type: ignore[arg-type]


if __name__ == "__main__":
    main()
