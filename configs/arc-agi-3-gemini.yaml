# Gemini through its Chat Completions endpoint. Needs GEMINI_API_KEY.
benchmark: arc-agi-3
jobs: 5
model:
  provider: openai-compatible
  name: gemini-3.8-flash
  effort: high
  base_url: https://generativelanguage.googleapis.com/v1beta/openai
  api_key_env: GEMINI_API_KEY
  max_request_mb: 20
limits:
  usd: 100 # the run pauses here; raise it to continue
