# Claude on Amazon Bedrock. Needs the `bedrock` extra, and AWS credentials or AWS_BEARER_TOKEN_BEDROCK.
benchmark: arc-agi-3
jobs: 5
model:
  provider: bedrock
  name: global.anthropic.claude-opus-5
  effort: xhigh
  region: us-east-1
limits:
  usd: 100 # the run pauses here; raise it to continue
