# The games are the builds that docs/verified.md names.
benchmark: gameworld
games: ["03_01", "05_01", "06_01", "10_01", "23_01"]
agent: {preset: lean}
