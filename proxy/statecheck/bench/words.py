"""The words that tasks are written in. Every value is one lowercase word."""


def _words(text: str) -> tuple[str, ...]:
    return tuple(text.split())


PEOPLE = _words(
    "Amara Bruno Chloe Dmitri Esther Farid Greta Hugo Ingrid Jonas Keiko Luis Mina Nadia Omar Priya"
)

COLOURS = _words("""
    amber apricot aqua auburn azure beige black blue blush bronze brown buff burgundy caramel carmine celadon
    cerise cerulean charcoal chartreuse cherry chestnut chocolate cinnamon claret cobalt copper coral cream
    crimson cyan denim ebony ecru emerald fawn fuchsia garnet ginger gold graphite gray green hazel heather
    honey indigo ivory jade khaki lavender lemon lilac lime magenta mahogany maroon mauve mint moss mulberry
    mustard navy ochre olive orange orchid peach pearl periwinkle pewter pink pistachio plum purple raspberry
    red rose ruby russet rust saffron sage salmon sapphire scarlet sepia sienna silver slate tan tangerine
    taupe teal turquoise umber vermilion violet white yellow
""")

PLACES = _words("""
    airport alcove annex aquarium arcade archive arena armory atrium attic auditorium aviary bakery ballroom
    bank barn basement bathroom bedroom boathouse bookshop brewery cabana cafeteria canteen castle cellar
    chapel cinema classroom clinic cloakroom closet conservatory corridor cottage courtyard dairy depot
    dormitory dungeon factory forge foyer gallery garage garden gazebo granary greenhouse gym hallway hangar
    harbor hospital hotel infirmary kennel kitchen laboratory laundry library lighthouse lobby lodge loft
    lounge market meadow mill museum nursery observatory office orchard pantry parlor pavilion pharmacy
    playground plaza porch quarry sauna scullery shed stable stadium stairwell station storeroom studio tavern
    theater tower tunnel vault vineyard warehouse workshop
""")

KEYWORDS = _words("""
    acorn anchor badger basalt beacon bramble canyon cedar comet cricket dolphin falcon fjord glacier heron
    iceberg juniper kestrel lagoon lichen marble nectar otter pebble quartz raven sparrow thistle tundra
    walnut willow zephyr
""")

PROSE = (
    "A river finds its bed by trying every slope it meets.",
    "Most maps say as much about their makers as about the land.",
    "Bread rises slowly in a cold house, and tastes the better for it.",
    "Nobody remembers learning to read, though it took years.",
    "Old bridges were built for carts and now carry lorries.",
    "The tide table is the only timetable that is never late.",
    "Good tools wear into the shape of the hand that uses them.",
    "Letters took weeks to arrive, so people wrote them with care.",
)
