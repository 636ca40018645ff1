name: vista ablation
description: Play a config's two arms under a spending cap, compare them, and gate on the result.

inputs:
  config:
    description: A config file in your repository, or the name of a shipped one.
    default: visual-memory-reference
  usd:
    description: The spending cap in US dollars, for both arms together.
    default: "10"
  min-gain:
    description: Fail unless the 95% interval of the candidate minus the baseline starts at this or more. Empty or `none` sets no gate.
    default: ""
  min-score:
    description: Fail unless the candidate scores this or more.
    default: ""
  baseline:
    description: The arm to compare against.
    default: frames-off
  candidate:
    description: The arm to judge.
    default: frames-on
  extras:
    description: Extras of vista to install, such as `bedrock`, `vertex` or `azure`, with spaces between them.
    default: ""
  packages:
    description: Python packages that your own tools or plug-in need, as arguments of `pip install`.
    default: ""
  install-browser:
    description: Set it to `true` to install Chromium, which browser games need.
    default: "false"
  minutes:
    description: Interrupt the run after this long, in time to save it. Keep it under the job's own limit.
    default: "320"
  out:
    description: The folder for results, the summary and the report. A run that is already there is continued.
    default: vista-out
  artifact:
    description: The name of the report's artifact. That of the results has -results after it.
    default: vista-report

runs:
  using: composite
  steps:
    - uses: astral-sh/setup-uv@v10.0.1
      with:
        enable-cache: false
    - name: Play and compare
      shell: bash
      env:
        CONFIG: ${{ inputs.config }}
        OUT: ${{ inputs.out }}
        USD: ${{ inputs.usd }}
        MIN_GAIN: ${{ inputs.min-gain }}
        MIN_SCORE: ${{ inputs.min-score }}
        BASELINE: ${{ inputs.baseline }}
        CANDIDATE: ${{ inputs.candidate }}
        MINUTES: ${{ inputs.minutes }}
        EXTRAS: ${{ inputs.extras }}
        PACKAGES: ${{ inputs.packages }}
        INSTALL_BROWSER: ${{ inputs.install-browser }}
      run: '"$GITHUB_ACTION_PATH/.ci/ablation" "$CONFIG" "$OUT"'
    - name: Write the job summary, and pack the results
      if: always()
      shell: bash
      env:
        OUT: ${{ inputs.out }}
      run: |
        if [ -f "$OUT/summary.md" ]; then cat "$OUT/summary.md" >>"$GITHUB_STEP_SUMMARY"; fi
        if [ -d "$OUT/results" ]; then tar -C "$OUT" -cf "$OUT/results.tar" results; fi
    - uses: actions/upload-artifact@v7
      if: always()
      with:
        name: ${{ inputs.artifact }}-results
        path: ${{ inputs.out }}/results.tar
        if-no-files-found: ignore
    - uses: actions/upload-artifact@v7
      if: always()
      with:
        name: ${{ inputs.artifact }}
        path: ${{ inputs.out }}/report
        if-no-files-found: ignore
