"""The stages of inference, in order."""

from statecheck.infer.actions import action_rules
from statecheck.infer.changes import add_implications, find_revisions, mark_fixed
from statecheck.infer.coverage import lossy_tools
from statecheck.infer.datatypes import assign_types
from statecheck.infer.derived import add_derived
from statecheck.infer.document import write
from statecheck.infer.enums import find_enums
from statecheck.infer.families import merge_families
from statecheck.infer.joins import join
from statecheck.infer.model import Entity, Rule
from statecheck.infer.sentences import find_plain_sources
from statecheck.infer.sources import find_sources
from statecheck.infer.structure import take_apart
from statecheck.infer.tools import glob, tool_rules
from statecheck.infer.traffic import Traffic
from statecheck.infer.usage import learn_names
from statecheck.infer.wording import add_wording


def draft_rules(traffic: Traffic) -> str:
    """The text of a rules file."""
    for tool in traffic.tools.values():
        # It may write, and its name gives no verb for an action.
        tool.stays_inferred |= tool.purpose.effect not in ("reads", "aside") and not tool.purpose.verb
    # Each try gives a tool up, so that no entity is left with nothing to record it.
    while (text := _attempt(traffic)) is None:
        pass
    return text


def _attempt(traffic: Traffic) -> str | None:
    entities: dict[str, Entity] = {}
    types: dict[str, Rule] = {}
    sources = find_sources(traffic, entities)
    sources += find_plain_sources(traffic, entities)
    take_apart(entities)
    join(entities)
    assign_types(entities, types)
    find_enums(traffic, entities, types)
    add_wording(entities, types)
    learn_names(list(traffic.replies), entities, types)
    add_derived(entities)
    revisions = find_revisions(traffic, sources)
    mark_fixed(traffic, entities, types, sources, revisions)
    add_implications(entities, types, revisions)
    tools = tool_rules(traffic, entities, sources, revisions)
    if lossy := lossy_tools(traffic, entities, sources, tools):
        for tool in lossy:
            tool.stays_inferred = True
        return None
    for tool in traffic.tools.values():
        tool.stays_inferred = glob(tool) not in tools
    actions = action_rules(traffic, entities, types, sources)
    inferred = sorted(name for name, tool in traffic.tools.items() if tool.stays_inferred)
    merge_families(tools, actions, inferred)
    return write(traffic.clock, types, entities, tools, actions, inferred)
