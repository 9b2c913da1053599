name: meshbench on emulated nodes

on:
  pull_request:
  push:
    branches: [main]
  workflow_dispatch: # on main, accepts the present timings as the baseline

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  bench:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    env:
      MESHBENCH_STORE: reports/runs
      RUN: reports/runs/ci
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false

      - uses: actions/setup-go@v5
        with:
          go-version-file: go.mod

      - name: Build
        run: |
          make build
          echo "$PWD/bin" >> "$GITHUB_PATH"

      - uses: actions/cache/restore@v4
        with:
          path: reports/runs/_baselines
          key: meshbench-baseline-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: meshbench-baseline-

      - name: Run, and gate on the baseline
        run: |
          gate=()
          if [[ $GITHUB_EVENT_NAME != workflow_dispatch && -f $MESHBENCH_STORE/_baselines/main.json ]]; then
            gate=(--baseline main)
          fi
          meshbench run \
            --out "$RUN" "${gate[@]}"

      - name: Post the summary
        if: ${{ !cancelled() }}
        run: |
          if [[ -f $RUN/comparison.md ]]; then cat "$RUN/comparison.md" >> "$GITHUB_STEP_SUMMARY"; fi
          if [[ -f $RUN/report.json ]]; then
            meshbench runs show "$RUN" --format markdown >> "$GITHUB_STEP_SUMMARY"
            meshbench runs export "$RUN" --out "$RUNNER_TEMP/run.zip"
          fi

      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: meshbench-run-${{ github.run_attempt }}
          path: ${{ runner.temp }}/run.zip

      - name: Keep the baseline
        if: github.ref == 'refs/heads/main'
        run: meshbench baseline set main "$RUN"

      - uses: actions/cache/save@v4
        if: github.ref == 'refs/heads/main'
        with:
          path: reports/runs/_baselines
          key: meshbench-baseline-${{ github.run_id }}-${{ github.run_attempt }}
