name: own
benchmark: practice
games:
- maze
assets: null
seed: 0
repeats: 1
jobs: 4
executor: local
clock: virtual
browser: null
model:
  provider: openai-compatible
  name: local-vlm
  deployment: null
  effort: null
  tier: null
  base_url: http://127.0.0.1:38795/v1
  region: null
  project: null
  api_key_env: TEST_KEY
  headers: {}
  traces: null
  max_output_tokens: 64000
  max_images: 500
  max_request_mb: 32.0
  cache: 1h
  price:
    input: 5.0
    output: 25.0
    cache_read: null
    cache_write: null
  timeout_seconds: 900.0
  retry_minutes: 30.0
  watch: true
  extra_body:
    temperature: '.6'
agent:
  preset: vista
  prompt: null
  tools:
  - /tmp/stored/tool.py:word
  frames: 'on'
  notes: true
  read_pixels: true
  history: true
  shown_frames: 1
  scale: 8
  zoom_size: null
  observation: image
  context_tokens: 200000
  context: handoff
  window_rounds: null
  reasoning: true
  scratchpad: false
  search: false
  find: true
  plans: false
  changes: false
  animations: false
  brief: false
  level_handoff: null
  guides: null
limits:
  actions: 6
  hours: 48.0
  usd: 0.03
  episode_usd: null
  levels: null
  step_seconds: 60.0
  level_cutoff: null
branch:
  from: null
  level: null
  turn: null
