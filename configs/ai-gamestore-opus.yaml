# The VISTA agent on the ten public games. Needs ANTHROPIC_API_KEY and Chromium; run `vista check` first.
benchmark: ai-gamestore
jobs: 5
clock: virtual
model:
  provider: anthropic
  name: claude-opus-5
  effort: xhigh
agent:
  preset: vista
limits:
  usd: 400 # the run pauses here; raise it to continue
