import pytest

from statecheck.context.code.claims.outcomes import Outcome, outcome_of
from statecheck.rulefiles import load_rules

RUNNERS = load_rules("coding").context.coding.test_runners.values()
FAILED, UNCLEAR = Outcome(False), None
CARGO_OK = "test result: ok. 3 passed; 0 failed; 0 ignored; 0 measured; 0 filtered out; finished in 0.00s"
GO_OK = "ok  \texample.com/a\t0.012s\n?   \texample.com/b\t[no test files]"


def failed(test):
    return Outcome(False, failures=frozenset({test}))


@pytest.mark.parametrize(
    ("command", "output", "outcome"),
    [
        ("pytest", "===== 42 passed, 1 skipped, 2 warnings in 0.31s =====", Outcome(True, 42)),
        (
            "pytest -q | tail -1",
            "\x1b[32m7 passed\x1b[0m, 1 xfailed in 61.2s (0:01:01)\r\n",
            Outcome(True, 7),
        ),
        ("pytest -q", "1 failed, 1 passed, 1 skipped in 0.08s", FAILED),
        ("pytest -q", "5 passed, 1 error in 0.08s", FAILED),
        (
            "pytest | grep FAILED",
            "FAILED tests/test_a.py::test_b - assert 1 == 2",
            failed("tests/test_a.py::test_b"),
        ),
        ("pytest | head -3", "collected 9 items\n\ntests/test_a.py ....", UNCLEAR),
        ("pytest -k nothing", "no tests ran in 0.01s", UNCLEAR),
        ("pytest", "bash: pytest: command not found", UNCLEAR),
        ("pytest || pytest --lf", "1 failed, 3 passed in 1.0s\n1 passed in 0.2s", UNCLEAR),
        ("pytest a; pytest b", "3 passed in 1.0s\n1 failed in 0.2s", FAILED),
        ("python -m unittest", "Ran 2 tests in 0.000s\n\nOK (skipped=1)", Outcome(True)),
        ("python -m unittest", "Ran 3 tests in 0.001s\n\nFAILED (failures=1, skipped=1)", FAILED),
        ("redis-cli set a 1", "OK", UNCLEAR),
        ("npm test", "Test Suites: 2 passed, 2 total\nTests:       1 skipped, 9 passed", Outcome(True, 9)),
        ("npm test", "Tests:       1 failed, 8 passed, 9 total", FAILED),
        (
            "npm test",
            "Test Suites: 1 failed, 1 passed, 2 total\nTests:       4 passed, 4 total",
            Outcome(False, is_broken=True),
        ),
        ("npx vitest run", " Test Files  1 passed (1)\n      Tests  5 passed (5)", Outcome(True, 5)),
        ("npx vitest run", "      Tests  2 failed | 3 passed (5)", FAILED),
        ("npx mocha", "  6 passing (12ms)", Outcome(True, 6)),
        ("npx mocha", "  5 passing (12ms)\n  1 failing", FAILED),
        ("node --test", "# tests 2\n# pass 2\n# fail 0", Outcome(True, 2)),
        ("node --test", "ℹ pass 1\nℹ fail 1", FAILED),
        ("go test ./...", GO_OK, Outcome(True)),
        ("go test ./... | tail -2", GO_OK, UNCLEAR),
        ("go test ./...", f"<response clipped>\n{GO_OK}", UNCLEAR),
        ("go test ./...", f"--- FAIL: TestC (0.00s)\nFAIL\texample.com/c\t0.01s\n{GO_OK}", failed("TestC")),
        ("go test ./...", "FAIL\texample.com/c [build failed]", FAILED),
        ("cargo test 2>&1 | tee log", CARGO_OK, Outcome(True)),
        ("cargo test", f"{CARGO_OK}\ntest result: FAILED. 1 passed; 1 failed; 0 ignored", FAILED),
        ("mvn test", "[INFO] Tests run: 12, Failures: 0, Errors: 0, Skipped: 0", Outcome(True, 12)),
        ("mvn test", "[ERROR] Tests run: 12, Failures: 0, Errors: 2, Skipped: 0", FAILED),
        ("mvn package -DskipTests", "[INFO] BUILD SUCCESS", UNCLEAR),
        ("./gradlew :app:test", "BUILD SUCCESSFUL in 4s", Outcome(True)),
        ("./gradlew test", "12 tests completed, 2 failed\nBUILD FAILED in 4s", FAILED),
        ("./gradlew build -x test", "BUILD SUCCESSFUL in 4s", UNCLEAR),
        ("python test_edges.py", "✓ PASS\n✓ PASS", Outcome(True)),
        ("python test_edges.py", "✗ FAIL\n✓ PASS", FAILED),
        ("python test_edges.py", "✓ PASS\nTraceback (most recent call last):", UNCLEAR),
        ("python reproduce.py", "✗ FAIL", UNCLEAR),
    ],
)
def test_the_outcome_of_a_run_is_read_from_its_output(command, output, outcome):
    assert outcome_of(command, output, RUNNERS) == outcome
