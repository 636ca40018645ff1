# The lean preset on the 25 public games. Needs ANTHROPIC_API_KEY.
benchmark: arc-agi-3
jobs: 5
model:
  provider: anthropic
  name: claude-opus-5
  effort: xhigh
agent:
  preset: lean
limits:
  usd: 400
