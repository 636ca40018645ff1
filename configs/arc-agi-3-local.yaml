# A vision model on vLLM, Ollama or llama.cpp. Run `vista check --config ... --live` first.
benchmark: arc-agi-3
jobs: 2
model:
  provider: openai-compatible
  name: Qwen/Qwen3-VL-30B-A3B-Instruct
  base_url: http://localhost:8000/v1
  price: free # for a gateway to a paid API, give its input and output prices
  max_output_tokens: 8000
agent:
  context_tokens: 56000 # with max_output_tokens, this must fit in the server's context
