"""A small family of questions, and a toolkit for it."""

import json
import re

from scripted_server import call, say

PARCELS = "id,courier,grams\n1,Swift,1200\n2,Swift,345\n3,Heron,7000\n4,Heron,-999\n5,Heron,125\n6,Mule,80\n"
GUIDELINES = "Answer with a number rounded to 2 decimals. If none applies, respond with 'Not Applicable'"
TOTALS = {"Swift": "1545", "Heron": "7125", "Mule": "80"}

NAIVE = '''def total_grams(courier: str) -> float:
    """The weight that a courier carried."""
    return sql("SELECT SUM(grams) * 1.0 FROM parcels WHERE courier = ?", [courier]).iloc[0, 0]
'''
SOUND = NAIVE.replace("courier = ?", "grams > 0 AND courier = ?")


def write_tasks(folder, couriers, name="train.jsonl"):
    (folder / "data").mkdir(exist_ok=True)
    (folder / "data" / "parcels.csv").write_text(PARCELS)
    lines = [
        {
            "task_id": str(number),
            "question": f"What weight in grams did {courier} carry?",
            "guidelines": GUIDELINES,
            "answer": TOTALS[courier],
        }
        for number, courier in enumerate(couriers, 1)
    ]
    (folder / name).write_text("".join(json.dumps(line) + "\n" for line in lines))
    return [folder / name, "--context", folder / "data"]


def courier_of(request):
    asked = [message["content"] for message in request["messages"] if message["role"] == "user"]
    return re.findall(r"What weight in grams did (\w+)", "\n".join(asked))[-1]


def solving(request):
    courier = courier_of(request)
    return call(
        f"write_answer(sql(\"SELECT SUM(grams) FROM parcels WHERE grams > 0 AND courier = '{courier}'\"))"
    )


def calling(request):
    return say(f'```python\nwrite_answer(total_grams(courier="{courier_of(request)}"))\n```')


def distilled(helper, couriers=("Swift", "Heron")):
    calls = "".join(
        f"# task_{number}: What is the weight carried by {name}?\n"
        f'write_answer(total_grams(courier="{name}"))\n'
        for number, name in enumerate(couriers, 1)
    )
    return say(f"```python\n{helper}```\n\n```python\n{calls}```")


def teacher(*replies, agent=solving):
    replies = iter(replies)
    return lambda request: agent(request) if "tools" in request else next(replies)
