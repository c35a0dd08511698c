import pytest

from statecheck.rulefiles import load_rules, locate, packs
from statecheck.ruleset.problems import RulesError


def test_the_packs_are_found_by_name():
    assert {"airline", "retail", "shop"} <= packs().keys()
    assert locate("shop").name == "shop.yaml"


def test_a_file_wins_over_a_pack_but_a_folder_does_not(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "shop").touch()
    (tmp_path / "retail").mkdir()
    assert locate("shop").resolve() == tmp_path / "shop"
    assert locate("retail") == packs()["retail"]


@pytest.mark.parametrize(
    ("name", "cause"),
    [("shoop", "no such rules file or pack"), ("x" * 5000, "no such rules file"), (".", "is a folder")],
    ids=["misspelt", "too long", "folder"],
)
def test_what_is_neither_lists_the_packs(name, cause):
    with pytest.raises(RulesError) as caught:
        locate(name)
    [problem] = caught.value.problems
    assert cause in problem.message
    assert "shop" in problem.message


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be"])
def test_a_file_saved_on_windows_has_the_same_revision(tmp_path, encoding):
    path = tmp_path / "rules.yaml"
    path.write_text(locate("shop").read_text(encoding="utf-8"), encoding=encoding, newline="\r\n")
    assert load_rules(path).revision == load_rules("shop").revision


def test_undecodable_rules_name_the_file_and_line(tmp_path):
    path = tmp_path / "rules.yaml"
    path.write_bytes(b"version: 1\n# caf\xe9\n")
    with pytest.raises(RulesError) as caught:
        load_rules(path)
    assert [(problem.file, problem.line) for problem in caught.value.problems] == [(str(path), 2)]


@pytest.mark.parametrize("unit", ["cents", "GB", "EUR", "pence", "micros", "bps", "miles", "minutes", "m"])
def test_a_known_unit_is_accepted(tmp_path, unit):
    (tmp_path / "rules.yaml").write_text(f"version: 1\nfields: {{x: {{unit: {unit}}}}}")
    assert load_rules(tmp_path / "rules.yaml").fields["x"].unit == unit


def test_an_unknown_unit_is_reported_with_the_other_mistakes(tmp_path):
    path = tmp_path / "rules.yaml"
    path.write_text(
        "version: 1\n"
        "fields: {x: {unit: furlongs}}\n"
        "timezone: Mars/Olympus\n"
        "entities: {order: {key: id, fields: {total: {unit: EURO5}}}}\n"
    )
    with pytest.raises(RulesError) as raised:
        load_rules(path)
    assert [problem.line for problem in raised.value.problems] == [2, 3, 4]
    assert str(raised.value).startswith(f"{path}:2: fields.x.unit: there is no unit furlongs;")
