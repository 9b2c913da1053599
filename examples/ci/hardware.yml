name: meshbench on boards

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
    # Building runs the pull request's code on the bench, so never a fork's.
    if: github.event_name != 'pull_request' || github.event.pull_request.head.repo.full_name == github.repository
    runs-on: [self-hosted, meshbench]
    timeout-minutes: 180
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          persist-credentials: false

      - name: Name the folders
        run: |
          echo "MESHBENCH_STORE=$HOME/bench/runs" >> "$GITHUB_ENV"
          echo "RUN=$HOME/bench/runs/ci/$GITHUB_RUN_ID-$GITHUB_RUN_ATTEMPT" >> "$GITHUB_ENV"

      - name: Build the firmware
        run: |
          . ~/esp/esp-idf/export.sh
          echo "$IDF_PYTHON_ENV_PATH/bin" >> "$GITHUB_PATH" # for esptool
          meshbench firmware build --source . --config ~/bench/rig.yaml --out "$RUNNER_TEMP/firmware"

      - name: Run, and gate on the baseline
        run: |
          gate=()
          if [[ $GITHUB_EVENT_NAME != workflow_dispatch && -f $MESHBENCH_STORE/_baselines/main.json ]]; then
            gate=(--baseline main)
          fi
          meshbench run --rig hil --config ~/bench/rig.yaml --firmware "$RUNNER_TEMP/firmware" --wait-for-lock 30m \
            --out "$RUN" "${gate[@]}"

      - name: Post the summary
        if: ${{ !cancelled() }}
        run: |
          if [[ -f $RUN/comparison.md ]]; then cat "$RUN/comparison.md" >> "$GITHUB_STEP_SUMMARY"; fi
          if [[ -f $RUN/report.json ]]; then
            meshbench runs show "$RUN" --format markdown >> "$GITHUB_STEP_SUMMARY"
            meshbench runs export "$RUN" --out "$RUNNER_TEMP/run.zip"
          fi

      - uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        if: ${{ !cancelled() }}
        with:
          name: meshbench-run-${{ github.run_attempt }}
          path: ${{ runner.temp }}/run.zip

      - name: Keep the baseline
        if: github.ref == 'refs/heads/main'
        run: meshbench baseline set main "$RUN"

      - name: Remove old runs
        if: ${{ !cancelled() }}
        run: meshbench runs prune --keep 200 --older-than 90d
