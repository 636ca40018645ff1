# The paper's ablation, one step an arm, with the RHAE that its authors report for each.
benchmark: arc-agi-3
model:
  provider: openai
  name: gpt-5.6-sol
  effort: max
limits:
  usd: 10000
arms:
  1-native: # 13.33
    agent: {preset: native}
  2-images: # 47.32
    agent: {preset: native, observation: image}
  3-budget: # 51.66
    agent: {preset: native, observation: image}
    limits: {level_cutoff: off}
  4-reasoning: # 65.82, but with a vendor's compaction, where this drops the older half
    agent: {preset: native, observation: image, reasoning: on, context_tokens: 200000}
    limits: {level_cutoff: off}
  5-notes: # 70.05
    agent: {frames: off}
  6-inspect: # 94.10
    agent: {read_pixels: off}
  7-vista: {} # 99.00
