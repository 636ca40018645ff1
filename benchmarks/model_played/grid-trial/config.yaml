# The games are those of theredbluepill/arc-interactive.
benchmark: arc-agi-3
games: [bp01, cf01, ct01, cw01, dr01, fl01, hz01, ml04, nw03, pb03, pt05, sv02]
limits: {actions: 200}
agent: {preset: lean}
