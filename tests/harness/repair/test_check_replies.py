import json
import subprocess
import sys

import check_replies


def test_replies_go_through_the_real_command_and_a_wrong_ending_is_reported(tmp_path):
    total = "<function=python><parameter=code>write_answer(sql('SELECT MAX(id) FROM orders'))</parameter>"
    cases = [
        {"id": "repaired", "message": {"content": total}, "expect": "run", "answer": 4},
        {"id": "cut", "message": {"content": total[:50]}, "expect": "ask_again"},
        {"id": "wrong", "message": {"content": total}, "expect": "ask_again"},
    ]
    path = tmp_path / "cases.jsonl"
    path.write_text("\n".join(json.dumps({"finish_reason": "stop", **case}) for case in cases))
    done = subprocess.run([sys.executable, check_replies.__file__, path], capture_output=True, text=True)
    assert done.stdout.splitlines() == ["wrong: code ran", "2 of 3 cases ended as expected."]
    assert done.returncode == 1
