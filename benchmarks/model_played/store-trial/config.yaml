benchmark: ai-gamestore
games: [game1, game7, game8, game9]
agent: {preset: lean}
