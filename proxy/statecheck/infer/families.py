"""Tools that differ only in their last word share a rule, which then covers those that the log missed."""

from collections import defaultdict
from fnmatch import fnmatchcase

from statecheck.infer.model import Rule
from statecheck.text.tool_names import VAGUE, purpose


def merge_families(tools: dict[str, Rule], actions: dict[str, Rule], inferred: list[str]) -> None:
    families: dict[str, list[str]] = defaultdict(list)
    for name in tools:
        stem = name.rpartition("_")[0]
        if purpose(stem).verb in VAGUE and purpose(stem).nouns:
            families[f"{stem}_*"].append(name)
    for pattern, members in families.items():
        if any(fnmatchcase(name, pattern) for name in inferred):
            continue
        rule: Rule = tools[members[0]] | {"distrusts": []}
        are_alike = all(tools[name] | {"distrusts": []} == rule for name in members)
        users = [action for action in actions.values() if not set(members).isdisjoint(action["tools"])]
        if len(members) < 2 or not are_alike or not all(set(members) <= set(a["tools"]) for a in users):
            continue
        for name in members:
            if tools[name] == rule:
                del tools[name]
        tools[pattern] = rule
        for action in users:
            action["tools"] = [*(name for name in action["tools"] if name not in members), pattern]
