# The paper's settings on the 25 public games, on a Claude subscription. Needs `claude`, logged in, and no key.
benchmark: arc-agi-3
jobs: 3
model:
  provider: claude-code
  name: claude-opus-5
  effort: xhigh
agent:
  preset: vista # a context of 200K tokens
limits:
  actions: 2000
  hours: 48 # waits for a usage limit do not count
