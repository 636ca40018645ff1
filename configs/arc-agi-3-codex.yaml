# The paper's settings on the 25 public games, on a ChatGPT subscription. Needs `codex`, logged in, and no key.
benchmark: arc-agi-3
jobs: 3
model:
  provider: codex
  name: gpt-5.6-sol
  effort: max
agent:
  preset: vista # a context of 200K tokens
limits:
  actions: 2000
  hours: 48 # waits for a usage limit do not count
