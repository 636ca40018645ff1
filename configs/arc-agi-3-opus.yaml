# The paper's settings on the 25 public games. Needs ANTHROPIC_API_KEY.
benchmark: arc-agi-3
jobs: 5
model:
  provider: anthropic
  name: claude-opus-5
  effort: xhigh
agent:
  preset: vista # a context of 200K tokens
limits:
  actions: 2000
  hours: 48
  usd: 1500 # the run pauses here; raise it to continue
