"""What the briefings say, checked on the ten real games.

A level's end is staged by writing to the game's state, and the game's own code then decides what follows.
"""

import pytest

from tests.support.browser_games import decision, needs_browser, real_assets
from vista_cli.environments.gamestore.public import GAMES

pytestmark = needs_browser
WAIT, RESTART = decision(), {"restart": True}
LEVEL = "(s.currentLevel ?? s.level ?? 1)"


class Player:
    """A seat at a real game, whose state is `s`."""

    def __init__(self, lab, game):
        self.seat = lab.seat("ai-gamestore", real_assets("VISTA_TEST_GAMESTORE"), game)

    def read(self, expression):
        return self.seat.read(f"((s) => ({expression}))(getGameState())")

    def stage(self, statements):
        self.seat.read(f"((s) => {{ {statements} }})(getGameState())")

    def play(self, *inputs):
        return self.seat.play(decision(*inputs))

    def wait(self, seconds):
        self.seat.play(*[WAIT] * seconds)

    def standing(self):
        return self.read(f"[s.gamePhase, {LEVEL}, s.score]")


def onto(target):
    return f"{{ const {{ x, y }} = {target}; Object.assign(s.player, {{ x, y }}); }}"


CLEAR = {
    "game1": """s.tubes.forEach((tube) => (tube.colors = []));
        s.tubes[0].colors = ["red"]; s.tubes[1].colors = ["red", "red", "red"];
        Object.assign(s, { isAnimating: true, animationProgress: 99, animationSourceIndex: 0, animationDestIndex: 1,
                           animationWaterColor: "red", animationWaterAmount: 1 });""",
    "game2": "s.entities.filter((one) => one.type === 'pig').forEach((pig) => pig.takeDamage(9))",
    "game3": "[...s.enemies].forEach((enemy) => enemy.takeDamage(99))",
    "game5": "s.mouseHoleActive = true;" + onto("s.entities.find((one) => one.type === 'mousehole')"),
    "game6": onto("s.entities.find((one) => one.index === 4)"),
    "game7": "s.enemiesKilled = s.requiredKills;" + onto("s.extractionPoint"),
    "game8": "s.bubbleGrid.forEach((bubble) => bubble.startPop())",
    "game9": "s.currentStage.boss.takeDamage(99)",
    "game10": "s.requiredItemIds = [];" + onto("{ x: s.exitZone.x + 20, y: s.exitZone.y + 20 }"),
}
LOSE = {
    "game1": """s.levelMaxMoves = 1; s.isAnimating = true;
        Object.assign(s, { animationSourceIndex: 0, animationDestIndex: 2, animationWaterAmount: 0 });""",
    "game2": "s.birdsRemaining = []",
    "game3": "s.player.takeDamage(999)",
    "game4": "s.player.isDead = true",
    "game5": "s.lives = 1; s.player.y = 999",
    "game7": "s.player.invincibilityTime = 0; s.player.takeDamage(999)",
    "game8": "s.shotsRemaining = 0",
    "game9": "s.lives = 1; s.invincibilityFrames = 0; s.player.takeDamage(gameInstance, 999)",
    "game10": "loadLevel(2);" + onto("s.aoOnis[0]"),
}
TO_LAST_LEVEL = {
    "game1": "s.currentLevel = 9;",
    "game2": "s.currentLevel = 9;",
    "game3": "s.currentLevel = 7;",
    "game5": "s.level = 6;",
    "game6": "",
    "game8": "s.currentLevel = 9;",
    "game10": "s.level = 6;",
}


@pytest.mark.parametrize(
    ("game", "seconds"),
    [("game2", 3), ("game3", 0), ("game5", 3), ("game7", 1), ("game8", 3), ("game9", 2), ("game10", 0)],
)
def test_the_next_level_starts_by_itself_with_the_score_kept(lab, game, seconds):
    player = Player(lab, game)
    _, level, _ = player.standing()
    player.stage(CLEAR[game])
    player.wait(seconds + 1)
    phase, next_level, score = player.standing()
    assert (phase, next_level) == ("PLAYING", level + 1)
    assert score >= player.seat.now.measures["best"] > 0


def test_game_1_is_solved_by_its_keys_and_waits_for_space(lab):
    player, at = Player(lab, "game1"), 0
    for pour in [(0, 2), (1, 0), (1, 2), (0, 1), (0, 2), (1, 0), (1, 2)]:
        for tube in pour:
            player.play(["NOOP", "RIGHT", "LEFT"][(tube - at) % 3], "SPACE")
            at = tube
    player.wait(4)
    assert player.standing() == ["LEVEL_COMPLETE", 1, 155]
    player.play("SPACE")
    assert player.standing() == ["PLAYING", 2, 155]


@pytest.mark.parametrize("game", LOSE)
def test_what_follows_a_loss(lab, game):
    player = Player(lab, game)
    player.stage(f"s.score = 5000; setTimeout(() => {{ {LOSE[game]} }})")
    assert player.play().attempt_end == "death"
    player.wait(4)
    phase, level, score = player.standing()
    if game in ("game1", "game2", "game8", "game9"):
        assert "the game starts again from the beginning by itself" in GAMES[game].endings
        assert (phase, level, score) == ("PLAYING", 1, 0)
    elif game == "game7":
        assert (phase, level, score) == ("PLAYING", 1, 5000)
    else:
        assert "stays ended, so use `restart`" in GAMES[game].endings
        assert (phase, player.seat.now.state) == ("GAME_OVER_LOSE", "game over")
        assert player.seat.play(RESTART).state == "playing"


@pytest.mark.parametrize("game", TO_LAST_LEVEL)
def test_what_follows_the_last_level(lab, game):
    player = Player(lab, game)
    player.stage(TO_LAST_LEVEL[game] + CLEAR[game])
    assert player.play("NOOP", "SPACE" if game == "game1" else "NOOP").measures["best"] > 0
    player.wait(4)
    if game in ("game1", "game2", "game8"):
        assert player.standing() == ["PLAYING", 1, 0]
    else:
        assert player.standing()[0] == "GAME_OVER_WIN"
        player.seat.play(RESTART)
        assert player.read("[s.gamePhase, s.score]") == ["PLAYING", 0]


@pytest.mark.parametrize(
    ("game", "death", "fact"),
    [
        ("game5", "s.player.y = 999", "s.lives === 2"),
        ("game5", onto("s.entities.find((one) => one.type === 'cat')"), "s.lives === 2"),
        ("game6", "s.currentCheckpoint = 1; s.player.y = 999", "s.deaths === 1 && s.player.x === 650"),
        ("game9", "s.invincibilityFrames = 0; s.player.takeDamage(gameInstance, 999)", "s.lives === 4"),
    ],
)
def test_a_death_with_lives_left_keeps_the_attempt(lab, game, death, fact):
    player = Player(lab, game)
    player.stage(f"s.score = 500; {death}")
    assert player.play().attempt_end is None
    assert player.read(f"[s.gamePhase, s.score, {fact}]") == ["PLAYING", 500, True]


def test_an_egg_that_freezes_game_2_costs_only_the_attempt(lab):
    player = Player(lab, "game2")
    player.stage("s.birdsRemaining[0] = 'WHITE'")
    player.play("HOLD_LEFT HOLD_DOWN", "HOLD_LEFT HOLD_DOWN", "HOLD_LEFT", "NOOP", "SPACE")
    frozen = player.play("NOOP", "NOOP", "Z")
    assert (frozen.state, frozen.attempt_end) == ("game over", "death")
    assert frozen.measures["best"] > 0
    assert player.play("Z", "SPACE").state == "game over"
    assert player.seat.play(RESTART).state == "playing"


def held(keys):
    return "|".join([" ".join(f"HOLD_{key}" for key in keys.split())] * 5)


LAST = "NOOP|NOOP|NOOP|NOOP|"
PULL = "HOLD_LEFT HOLD_DOWN|HOLD_LEFT HOLD_DOWN|"
KEEP_SHOT = "s.projectiles.push = (shot) => (s.shot ??= shot)"
X3, Z3 = "s.player.mesh.position.x", "s.player.mesh.position.z"
# By game: (what is staged, inputs, the inputs to compare with, a number that the first must leave greater).
CONTROLS = {
    "game1": [
        ("", "RIGHT", "NOOP", "s.highlightedTubeIndex"),
        ("", "LEFT", "RIGHT", "s.highlightedTubeIndex"),
        ("", "SPACE LEFT|SPACE", "SPACE LEFT|SPACE|NOOP|NOOP|Z", "s.tubes[2].colors.length"),
        ("", "SPACE LEFT|SPACE|LEFT|LEFT", "SPACE LEFT|SPACE|NOOP|NOOP|LEFT", "s.highlightedTubeIndex"),
    ],
    "game2": [
        ("", "HOLD_RIGHT", "RIGHT", "s.slingshotPullPos.x"),
        ("", "HOLD_DOWN", "HOLD_UP", "s.slingshotPullPos.y"),
        ("", PULL + "NOOP|NOOP|SPACE", "HOLD_RIGHT HOLD_DOWN|NOOP|NOOP|NOOP|SPACE", "s.activeBirds[0].body.velocity.x"),
        ("s.birdsRemaining[0] = 'BLUE'", PULL + "NOOP|SPACE|Z", PULL + "NOOP|SPACE", "s.activeBirds.length"),
    ],
    "game3": [
        ("", "HOLD_D", "HOLD_A", X3),
        ("", "HOLD_S", "HOLD_W", Z3),
        ("", "HOLD_D SPACE", "HOLD_D", X3),
        (KEEP_SHOT, "RIGHT", "LEFT", "s.shot.direction.x"),
        (KEEP_SHOT, "DOWN", "UP", "s.shot.direction.z"),
        ("", "Z", "NOOP", "s.player.weaponIndex"),
    ],
    "game4": [("", held("SPACE"), "SPACE", "-s.player.y"), ("", held("UP"), "UP", "-s.player.y")],
    "game5": [("", "HOLD_RIGHT", "HOLD_LEFT", "s.player.x"), ("", LAST + "UP", "NOOP", "-s.player.y")],
    "game6": [
        ("", "HOLD_RIGHT", "HOLD_LEFT", "s.player.x"),
        ("", LAST + "UP", "NOOP", "-s.player.y"),
        ("", LAST + "SPACE", "NOOP", "-s.player.y"),
        ("s.player.x = 120", held("RIGHT Z"), held("RIGHT"), "s.entities.find((one) => 'beingPushed' in one).x"),
        ("s.player.x = 690", "Z", "NOOP", "s.score"),
    ],
    "game7": [
        ("", "HOLD_RIGHT", "HOLD_LEFT", "s.player.x"),
        ("", "HOLD_DOWN", "HOLD_UP", "s.player.y"),
        ("", "NOOP|NOOP|NOOP|RIGHT|Z", "NOOP|NOOP|NOOP|LEFT|Z", "s.bullets[0].x - s.player.x"),
        ("", "HOLD_RIGHT HOLD_SPACE", "HOLD_RIGHT SPACE", "s.player.x"),
        ("", "HOLD_RIGHT SHIFT", "HOLD_RIGHT HOLD_SHIFT", "s.player.x"),
        (
            "Object.assign(s.weaponPickups[0], { x: s.player.x + 50, y: s.player.y })",
            held("RIGHT"),
            "NOOP",
            "Number(s.player.currentWeapon !== 'pistol')",
        ),
    ],
    "game8": [
        ("", "HOLD_RIGHT", "HOLD_LEFT", "s.player.angle"),
        ("", "SPACE|SPACE", "NOOP", "Number(s.shotsRemaining === 29)"),
        ("s.nextBubble.marked = true", "Z|Z", "NOOP", "Number('marked' in s.projectileBubble)"),
    ],
    "game9": [
        ("", "HOLD_RIGHT", "HOLD_LEFT", "s.player.x"),
        ("", LAST + "Z", held("Z"), "-s.player.y"),
        ("", LAST + "SPACE HOLD_UP", LAST + "SPACE", "-s.projectiles.findLast((one) => one.isPlayerProjectile).vy"),
        ("", LAST + "HOLD_DOWN Z", LAST + "HOLD_DOWN", "Number(s.player.aimDown)"),
        ("s.unlockedWeapons.push('METAL_BLADE')", "SHIFT", "NOOP", "s.currentWeapon"),
    ],
    "game10": [
        ("", "HOLD_RIGHT", "HOLD_LEFT", "s.player.x"),
        ("", "HOLD_DOWN", "HOLD_UP", "s.player.y"),
        ("", "SHIFT|NOOP|HOLD_RIGHT", "SHIFT|SHIFT|HOLD_RIGHT", "s.player.x"),
        (onto("s.items[0]"), "SPACE", "NOOP", "s.score"),
        (onto("s.hidingSpots[0]"), "SPACE", "SPACE|SPACE", "Number(s.player.hiding)"),
        ("loadLevel(3); Object.assign(s.player, { x: 195, y: 208 })", "SPACE", "NOOP", "Number(s.doors[0].open)"),
    ],
}


def after(lab, game, staged, inputs, expression):
    player = Player(lab, game)
    player.stage(staged)
    player.play(*inputs.split("|"))
    value = player.read(expression)
    lab.clear()
    return value


@pytest.mark.parametrize(
    ("game", "staged", "inputs", "others", "number"),
    [pytest.param(game, *row, id=f"{game}-{n}") for game, rows in CONTROLS.items() for n, row in enumerate(rows)],
)
def test_each_control_does_what_its_listing_says(lab, game, staged, inputs, others, number):
    assert after(lab, game, staged, inputs, number) > after(lab, game, staged, others, number)


@pytest.mark.parametrize(
    ("game", "inputs", "key", "value"),
    [("game3", "HOLD_D", "SHIFT", X3), ("game10", "NOOP", "Z", "[s.flashlightOn, s.hasFlashlight]")],
)
def test_keys_that_do_nothing_are_not_listed(lab, game, inputs, key, value):
    assert after(lab, game, "", f"{inputs} HOLD_{key}", value) == after(lab, game, "", inputs, value)
    assert key not in GAMES[game].controls
