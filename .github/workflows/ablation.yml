name: Frames ablation

on:
  pull_request:
  schedule: # spends money only once the repository variable ABLATION_CONFIG is set
    - cron: "17 3 1 * *"
  workflow_dispatch:
    inputs:
      config:
        description: A config with the arms frames-off and frames-on
        default: configs/arc-agi-3-frames.yaml
      usd:
        description: The spending cap, over all the jobs of this ablation
        default: "50"
      continue_from:
        description: The id of a workflow run to continue
        default: ""
      jobs_left:
        description: How many more jobs may follow this one
        default: "10"

permissions:
  contents: read

jobs:
  keyless:
    name: Pipeline check (keyless, no evidence about frames)
    if: github.event_name == 'pull_request'
    runs-on: ubuntu-latest
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v5
      - uses: astral-sh/setup-uv@v6
      - run: .ci/ablation configs/practice-frames.yaml out
      - run: cat out/summary.md >> "$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v4
        with:
          name: report
          path: out/report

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
      USD: ${{ inputs.usd || vars.ABLATION_USD || '50' }}
      JOBS_LEFT: ${{ inputs.jobs_left || '10' }}
    steps:
      - name: Refuse a re-run, which would pay again for what the first attempt played
        if: github.run_attempt != '1'
        run: |
          echo "::error::Start the workflow anew with continue_from set to $GITHUB_RUN_ID."
          exit 1
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: astral-sh/setup-uv@v6
      - run: uv run playwright install --with-deps chromium
      - name: Restore the run so far
        if: inputs.continue_from != ''
        env:
          GH_TOKEN: ${{ github.token }}
          FROM: ${{ inputs.continue_from }}
        run: |
          gh run download "$FROM" --name results
          tar -xf results.tar
      - name: Play
        id: play
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
          MINUTES: "320"
        run: |
          status=0
          .ci/ablation "$CONFIG" out --set "limits.usd=$USD" || status=$?
          echo "status=$status" >> "$GITHUB_OUTPUT"
      - name: Pack the results
        id: pack
        if: always() && steps.play.outcome != 'skipped'
        run: tar -cf results.tar out/results
      - uses: actions/upload-artifact@v4
        if: always() && steps.pack.outcome == 'success'
        with:
          name: results
          path: results.tar
      - name: Continue in a new job
        if: steps.play.outputs.status == '124' && env.JOBS_LEFT > 0
        id: continue
        env:
          GH_TOKEN: ${{ github.token }}
        run: >
          gh workflow run ablation.yml --ref "$GITHUB_REF_NAME" -f "config=$CONFIG" -f "usd=$USD"
          -f "continue_from=$GITHUB_RUN_ID" -f "jobs_left=$((JOBS_LEFT - 1))"
      - if: hashFiles('out/summary.md') != ''
        run: cat out/summary.md >> "$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v4
        with:
          name: report
          path: out/report
      - name: Fail if the run stopped for any reason but the job's time limit
        if: steps.play.outputs.status != '0' && steps.continue.outcome != 'success'
        run: exit 1
