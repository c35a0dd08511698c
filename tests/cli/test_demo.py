import os
import re
import socket
import subprocess
import sys

import httpx

from statecheck import Rules


def test_the_demo_shows_all_six_outcomes_whatever_the_environment_says(tmp_path):
    record = tmp_path / "record.jsonl"
    environment = {**os.environ, "STATECHECK_RECORD": str(record), "STATECHECK_RULES": "absent.yaml"}
    command = [sys.executable, "-m", "statecheck", "demo"]
    run = subprocess.run(command, capture_output=True, text=True, env=environment, cwd=tmp_path, check=True)

    def rows(label):
        return re.findall(rf"^   {label} +(.*)$", run.stdout, re.MULTILINE)

    assert "SCRIPTED" in run.stdout
    assert rows("verdict") == [
        "agree, action pass",
        "disagree, action flag",
        "disagree, action flag",
        "disagree, action flag",
        "disagree, action block",
        "disagree, action correct",
    ]
    assert {"stale", "invariant"} <= {finding.partition(":")[0] for finding in rows("finding")}
    assert rows("app receives") == [
        "Your cart total is $55.",
        "Your cart total is $40.",
        "x = 2, y = 3, z = 2",
        "Great choice! Here's where things stand:",
        Rules().notice,
        "Happy to help. Your cart total is $55.",
    ]
    [scene] = re.findall(r"(?ms)^4\. .*?^5\. ", run.stdout)
    [finding] = re.findall(r"(?m)^   finding +(.*)$", scene)
    assert "will be **$67**" in scene
    assert finding.startswith("stale")
    assert "67" not in finding
    assert run.stderr == ""
    assert list(tmp_path.iterdir()) == []


def test_the_served_demo_has_cases_and_leaves_nothing_behind(tmp_path):
    command = [sys.executable, "-m", "statecheck", "demo", "--serve", "--port", "0"]
    environment = {**os.environ, "TMPDIR": str(tmp_path), "STATECHECK_KEYS": "a:b"}
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment, cwd=tmp_path) as demo:
        try:
            url = next(line.split()[-1] for line in demo.stdout if "console is at" in line)
            overview, session = httpx.get(url).text, httpx.get(f"{url}sessions?id=demo").text
            assert list(tmp_path.glob("*/demo.db"))
        finally:
            demo.terminate()
        assert demo.wait(20) == 0
    for shown in ("stale", "misattributed", "invariant", "wrong value", "scripted-small", "scripted-large"):
        assert f">{shown}</a>" in overview
    assert "cart.total" in session
    assert list(tmp_path.iterdir()) == []


def test_a_port_in_use_is_explained():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = str(taken.getsockname()[1])
        command = [sys.executable, "-m", "statecheck", "demo", "--serve", "--port", port]
        run = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert run.returncode == 2
    assert f"cannot listen on port {port}" in run.stderr
