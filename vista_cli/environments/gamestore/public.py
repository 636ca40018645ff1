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
    median: int  # of human raw scores, as the VISTA authors read it from aigamestore.org on 2026-09-10
    description: str
    controls: str


GAMES = {
    "game1": Listing(
        465,
        "Pour coloured liquid from tube to tube until each tube holds a single colour.",
        "LEFT and RIGHT move between tubes. SPACE picks the tube to pour from, then the tube to pour into, and goes "
        "on after a finished level. Z undoes a pour.",
    ),
    "game2": Listing(
        7155,
        "Launch birds from a slingshot to knock down structures and defeat every pig before the birds run out.",
        "The arrows pull the slingshot while held. SPACE launches. Z uses the ability of the bird in flight.",
    ),
    "game3": Listing(
        2100,
        "A shooter seen from above. Clear each floor of enemies and stay alive.",
        "W, A, S and D move. The arrows shoot in their direction. SPACE dashes. Z changes weapon. SHIFT moves slowly.",
    ),
    "game4": Listing(
        1342,
        "Fly a jetpack as far as you can through an endless laboratory, collecting coins and avoiding obstacles.",
        "SPACE or UP thrusts upward while held.",
    ),
    "game5": Listing(
        7925,
        "You are a mouse. Collect all the cheese, avoid the cats, and leave each level by the mouse hole.",
        "LEFT and RIGHT move. UP jumps.",
    ),
    "game6": Listing(
        300,
        "Lead a boy through a dark world of platforms, traps and puzzles, from checkpoint to checkpoint.",
        "LEFT and RIGHT move. UP or SPACE jumps. Z works crates, levers and ropes.",
    ),
    "game7": Listing(
        5950,
        "You are a soldier seen from above. Fight the enemies, complete each level's mission and stay alive.",
        "The arrows move. Z fires. SPACE sprints. SHIFT takes cover.",
    ),
    "game8": Listing(
        6695,
        "Shoot bubbles to join three or more of a colour, which pops them. Clear the board.",
        "LEFT and RIGHT turn the shooter. SPACE fires. Z swaps the bubble with the next one.",
    ),
    "game9": Listing(
        4400,
        "Run, jump and shoot through platform stages, defeating the robots and bosses on the way.",
        "LEFT and RIGHT move. UP aims up, and DOWN aims down in the air. Z jumps. SPACE shoots. SHIFT changes weapon.",
    ),
    "game10": Listing(
        1160,
        "Escape a haunted mansion level by level. Find the keys, open the doors and evade the creature that hunts you.",
        "The arrows move. SHIFT turns sprinting on or off. SPACE uses doors, items and hiding places. Z turns the "
        "torch on or off.",
    ),
}
