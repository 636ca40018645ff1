"""Where GameWorld comes from, and how its games are grouped."""

from vista_cli.environments.browser.download import Repository

CATALOG = Repository("https://github.com/gameworld-project/GameWorld", "f2883c34e377c8b73fdb503a4a8e87be12310df7")
GAMES = Repository("https://github.com/gameworld-project/GameWorld-Games", "a23b4370c3f99df6fa4ee01ea0299fdab9668b86")
NOTICE = (
    "GameWorld's games (about 220 MB) are for research and education only. Many are commercial works that belong to "
    "their makers: do not redistribute them or use them commercially."
)
TITLES = """
    01_2048 02_another-gentlemans-adventure 03_astray 04_boxel-rebound 05_breakout 06_captaincallisto 07_chrome-dino
    08_core-ball 09_cubefield 10_doodle-jump 11_edge-surf 12_fireboy-and-watergirl 13_flappy-bird 14_geodash
    15_google-snake 16_hextris 17_mario-game 18_minecraft-clone-glm 19_minesweeper 20_monkey-mart 21_ns-shaft 22_ovo
    23_pacman 24_restless-wing-syndrome 25_rocket-league-2d 26_run-3 27_stack 28_temple-run-2 29_tetris 30_vex-3
    31_wolf3d 32_wordle 33_worlds-hardest-game 34_worlds-hardest-game-2
""".split()  # noqa: SIM905
NOTICE_FILE = "NOTICE.txt"  # in a folder that holds the two pinned commits
GENRES = {
    "Arcade": (5, 8, 15, 23, 25, 33, 34),
    "Platformer": (2, 6, 10, 14, 17, 22, 24, 30),
    "Puzzle": (1, 3, 16, 19, 27, 29, 32),
    "Runner": (4, 7, 9, 11, 13, 21, 26, 28),
    "Simulation": (12, 18, 20, 31),
}
TASKS = {f"{game:02}_{task:02}" for games in GENRES.values() for game in games for task in range(1, 6)}


def genre_of(game: str) -> str:
    number = game.partition("_")[0]
    return next((genre for genre, games in GENRES.items() if number in (f"{n:02}" for n in games)), "Other")
