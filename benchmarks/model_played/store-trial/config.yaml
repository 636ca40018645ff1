benchmark: ai-gamestore
games: [game1, game8, game9]
agent: {preset: lean}
