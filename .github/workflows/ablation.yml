name: Frames ablation

on:
  pull_request:
  schedule: # spends money only once the repository variable ABLATION_CONFIG is set
    - cron: "17 3 1 * *"
  workflow_dispatch:
    inputs:
      config:
        description: A config with the arms frames-off and frames-on
        default: visual-memory-frames
      usd:
        description: The spending cap, over all the jobs of this ablation
        default: "10"
      min_gain:
        description: The least that the interval of the gain may start at, or none. GitHub puts the default in an empty box.
        default: "10"
      continue_from:
        description: The id of a workflow run to continue
        default: ""
      jobs_left:
        description: How many more jobs may follow this one
        default: "10"

permissions:
  contents: read

jobs:
  reference:
    name: Reference solver (keyless)
    if: github.event_name == 'pull_request'
    runs-on: ubuntu-latest
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v7
      - uses: ./
        with:
          config: visual-memory-reference
          min-gain: "40"
          min-score: "100"

  model:
    name: Real model
    if: github.event_name == 'workflow_dispatch' || (github.event_name == 'schedule' && vars.ABLATION_CONFIG != '')
    runs-on: ubuntu-latest
    timeout-minutes: 360
    concurrency: paid-ablation
    permissions:
      contents: read
      actions: write # to start the job that continues this one
    env:
      CONFIG: ${{ inputs.config || vars.ABLATION_CONFIG }}
      USD: ${{ inputs.usd || vars.ABLATION_USD || '10' }}
      MIN_GAIN: ${{ inputs.min_gain || vars.ABLATION_MIN_GAIN }}
      JOBS_LEFT: ${{ inputs.jobs_left || '10' }}
    steps:
      - name: Refuse a re-run, which would pay again for what the first attempt played
        if: github.run_attempt != '1'
        run: |
          echo "::error::Start the workflow anew with continue_from set to $GITHUB_RUN_ID."
          exit 1
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - name: Restore the run so far
        if: inputs.continue_from != ''
        env:
          GH_TOKEN: ${{ github.token }}
          FROM: ${{ inputs.continue_from }}
        run: |
          gh run download "$FROM" --name vista-report-results --dir vista-out
          tar -C vista-out -xf vista-out/results.tar
      - id: play
        uses: ./
        continue-on-error: true
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
        with:
          config: ${{ env.CONFIG }}
          usd: ${{ env.USD }}
          min-gain: ${{ env.MIN_GAIN }}
      - name: Continue in a new job if this one ran out of time, and otherwise fail
        if: steps.play.outcome != 'success'
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          if [ "$(cat vista-out/status)" != 124 ] || [ "$JOBS_LEFT" -le 0 ]; then exit 1; fi
          gh workflow run ablation.yml --ref "$GITHUB_REF_NAME" -f "config=$CONFIG" -f "usd=$USD" \
            -f "min_gain=${MIN_GAIN:-none}" -f "continue_from=$GITHUB_RUN_ID" -f "jobs_left=$((JOBS_LEFT - 1))"
