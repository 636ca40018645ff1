# GPT on Azure. Put in your resource and deployment. Needs AZURE_OPENAI_API_KEY, or the `azure` extra for Entra ID.
benchmark: arc-agi-3
jobs: 5
model:
  provider: azure
  name: gpt-5.6-sol
  deployment: gpt-5.6-sol
  effort: max
  base_url: https://my-resource.example # such as https://NAME.openai.azure.com
limits:
  usd: 100 # the run pauses here; raise it to continue
