"""The ten public games, and the libraries that their pages load."""

from dataclasses import dataclass

from vista_cli.environments.browser.download import Repository

SOURCE = Repository("https://github.com/lance-ying/aigamestore_harness", "5a7c7a2c536c3599cd2e5b7b1987a382392ca0f2")
MIRROR = "https://cdn.jsdelivr.net/npm"


@dataclass(frozen=True, slots=True)
class Library:
    asked: str  # the address in the pages
    package: str  # the same file under the mirror
    sha256: str

    @property
    def name(self) -> str:
        return self.package.rpartition("/")[2]


LIBRARIES = (
    Library(
        "https://cdnjs.cloudflare.com/ajax/libs/p5.js/1.4.0/p5.js",
        "p5@1.4.0/lib/p5.js",
        "99a5361b16940b3e560a1900191e349edf6c6d644f11f17caa8fe9af186828f4",
    ),
    Library(
        "https://unpkg.com/p5.collide2d@0.7.3/p5.collide2d.js",
        "p5.collide2d@0.7.3/p5.collide2d.js",
        "874c395e7fd055ce70e485c23cfd2525acbc7803e951dd25aa28c8afb93ab39d",
    ),
    Library(
        "https://cdnjs.cloudflare.com/ajax/libs/matter-js/0.19.0/matter.min.js",
        "matter-js@0.19.0/build/matter.min.js",
        "bdf68e297d6c4ec85b8dd693b8781d99db0090449c9a3ba69948eede08c9275a",
    ),
    Library(
        "https://cdn.jsdelivr.net/npm/three@0.160.0/build/three.module.js",
        "three@0.160.0/build/three.module.js",
        "76dea8151bc9352aef3528b4262e249b2604f62543828328db978d060d61a495",
    ),
    Library(
        "https://cdn.jsdelivr.net/npm/seedrandom@3.0.5/seedrandom.min.js",
        "seedrandom@3.0.5/seedrandom.min.js",
        "d2eb17a05ada2abf19c8bcb1f0f1ae62bb6da5d59a69dc6414ced08704a88cd1",
    ),
)


@dataclass(frozen=True, slots=True)
class Listing:
    """A game's baseline, and what its player is told. The pages' own help lists some keys that do nothing."""

    median: int  # of human raw scores, as the VISTA authors read it from aigamestore.org on 2026-09-10
    description: str
    controls: str
    endings: str  # what follows a level, a death and a win
    freeze: str | None = None  # what the game throws when legal play stops it for good, which ends only the attempt


GAMES = {
    "game1": Listing(
        465,
        "Pour coloured liquid from tube to tube until every tube is empty or full of one colour, within the level's "
        "limit of moves.",
        "LEFT and RIGHT move between tubes. SPACE picks the tube to pour from, then the tube to pour into. A pour "
        "takes half a second, during which keys are ignored. Z undoes a pour.",
        "After a finished level, SPACE goes on. After a loss or the last level, the game starts again from the "
        "beginning by itself.",
    ),
    "game2": Listing(
        7155,
        "Launch birds from a slingshot to knock down structures and defeat every pig before the birds run out.",
        "The arrows move the pull of the slingshot while held, and it stays where you leave it. SPACE launches the "
        "bird away from the pull. Z uses the ability of the bird in flight, if it has one.",
        "After a finished level the screen asks for Enter, but the next level starts by itself in three seconds. "
        "After a loss or the last level, the game starts again from the beginning by itself. A white bird's egg can "
        "freeze the game: if the state stays `game over`, use `restart`.",
        freeze="TypeError: Cannot read properties of null (reading 'position')",
    ),
    "game3": Listing(
        2100,
        "A shooter seen from above. Clear each floor of enemies and stay alive.",
        "W, A, S and D move. The arrows shoot in their direction. SPACE dashes while you are moving. Z changes weapon.",
        "A cleared floor leads straight to the next. After a death or the last floor the game stays ended, so use "
        "`restart`.",
    ),
    "game4": Listing(
        1342,
        "Fly a jetpack as far as you can through an endless laboratory, collecting coins and avoiding obstacles.",
        "SPACE or UP thrusts upward while held.",
        "After a death the game stays ended, so use `restart`.",
    ),
    "game5": Listing(
        7925,
        "You are a mouse. Collect all the cheese, avoid the cats, and leave each level by the mouse hole.",
        "LEFT and RIGHT move. UP jumps.",
        "After a finished level, the next starts by itself in three seconds. A cat or a fall costs one of three "
        "lives. After the last life or the last level the game stays ended, so use `restart`.",
    ),
    "game6": Listing(
        300,
        "Lead a boy through a dark world of platforms, traps and puzzles, from checkpoint to checkpoint.",
        "LEFT and RIGHT move. UP or SPACE jumps. Z pulls a lever beside you, and pushes a crate while held.",
        "A death puts you back at your last checkpoint, with your score. After the final checkpoint the game stays "
        "ended, so use `restart`.",
    ),
    "game7": Listing(
        5950,
        "You are a soldier seen from above. In each level, kill the number of enemies shown, then reach the "
        "extraction point marked H.",
        "The arrows move and turn you. Z fires the way you face. SPACE sprints while held. SHIFT crouches while held, "
        "which is slower but more accurate and harder to notice. The number keys are not available: you switch to a "
        "new weapon when you pick it up.",
        "After a finished level or a death the screen asks for Enter or R, but in a second the game goes on by "
        "itself, to the next level or the same one again. You keep your score either way.",
    ),
    "game8": Listing(
        6695,
        "Shoot bubbles to join three or more of a colour, which pops them. Clear the board before your shots run out "
        "or the bubbles reach the line.",
        "LEFT and RIGHT turn the shooter. SPACE fires, unless a bubble is still in flight. Z swaps the bubble with "
        "the next one, once a shot.",
        "After a finished level, the next starts by itself in three seconds. After a loss or the last level, the game "
        "starts again from the beginning by itself.",
    ),
    "game9": Listing(
        4400,
        "Run, jump and shoot to defeat a series of robot bosses, each of which gives you its weapon.",
        "LEFT and RIGHT move. UP aims up while held, and DOWN aims down in the air. Z jumps, and must be let go "
        "before the next jump. SPACE shoots. SHIFT changes between the weapons that you have.",
        "After a boss falls, the next level starts by itself in two seconds. You have five lives. After the last, the "
        "game starts again from the beginning by itself.",
    ),
    "game10": Listing(
        1160,
        "Escape a haunted mansion level by level. Pick up the starred objectives and reach the exit, finding keys for "
        "locked doors and evading the creatures that hunt you.",
        "The arrows move. SHIFT turns sprinting on or off. SPACE picks up an item, works a door, or enters or leaves "
        "a hiding place beside you.",
        "An exit leads straight to the next level. After you are caught or finish the last level the game stays "
        "ended, so use `restart`.",
    ),
}


# Each game's title, without its subtitle.
NAMES = {
    "game1": ("aqua sort",),
    "game2": ("fling feathers",),
    "game3": ("red hot vengeance",),
    "game4": ("jetpack joyride",),
    "game5": ("cheese chase",),
    "game6": ("shadow boy",),
    "game7": ("battle zone",),
    "game8": ("bubble cash",),
    "game9": ("mega man",),
    "game10": ("ao oni",),
}
