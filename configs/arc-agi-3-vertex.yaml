# Claude on Vertex AI. Needs the `vertex` extra, Google's default credentials and --set model.project=ID.
benchmark: arc-agi-3
jobs: 5
model:
  provider: vertex
  name: claude-opus-5
  effort: xhigh
  region: global
limits:
  usd: 100 # the run pauses here; raise it to continue
