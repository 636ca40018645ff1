# Keyless, to check the wiring. To test the ideas, name a model and a benchmark.
benchmark: practice
arms:
  stock: {}
  curious: {agent: {prompt: curious.md}}
  components: {agent: {tools: [components.py:components]}}
