name: meshbench
description: Runs ESPAgent firmware and its merge base in simulation, and fails on what the change made worse.

inputs:
  firmware:
    description: The folder of the firmware's project.
    default: .
  base:
    description: The branch, tag or commit whose merge base with HEAD is the base.
    default: >-
      ${{ github.base_ref || github.event.merge_group.base_sha
      || github.ref_name == github.event.repository.default_branch && github.event.before
      || github.event.repository.default_branch }}
  arguments:
    description: More arguments for `meshbench ab`, such as --config budgets.yaml. Quotes group words, and nothing is expanded.
    default: ""
  name:
    description: Names the artifact and the comment. Give each use in a workflow its own.
    default: meshbench
  token:
    description: For the comment on a pull request. Empty means no comment.
    default: ${{ github.token }}

outputs:
  verdict:
    description: pass, regressed or none.
    value: ${{ steps.compare.outputs.verdict }}
  report:
    description: The folder with comparison.json, .md and .html, and the two runs.
    value: ${{ steps.compare.outputs.report }}

# Inputs reach the scripts through the environment only, so that none is read as code.
runs:
  using: composite
  steps:
    - uses: actions/setup-go@4a3601121dd01d1626a1e23e37211e3254c1c06c # v6.4.0
      with:
        go-version-file: ${{ github.action_path }}/go.mod
        cache: false # it can hash no file outside the workspace

    - id: install
      shell: bash
      run: |
        "$GITHUB_ACTION_PATH/.ci/action/install" "$RUNNER_TEMP/meshbench-bin"
        echo "$RUNNER_TEMP/meshbench-bin" >> "$GITHUB_PATH"

    - id: compare
      shell: bash
      env:
        FIRMWARE: ${{ inputs.firmware }}
        BASE: ${{ inputs.base }}
        ARGUMENTS: ${{ inputs.arguments }}
      run: |
        report=$(mktemp -d "$RUNNER_TEMP/meshbench-XXXXXX")
        echo "report=$report" >> "$GITHUB_OUTPUT"
        # What the firmware prints must not be taken for a workflow command.
        resume=$(cat /proc/sys/kernel/random/uuid)
        echo "::stop-commands::$resume"
        status=0
        "$GITHUB_ACTION_PATH/.ci/action/compare" "$FIRMWARE" "$BASE" "$report" "$ARGUMENTS" 2>&1 || status=$?
        printf '\n::%s::\n' "$resume"
        verdicts=(pass regressed)
        echo "verdict=${verdicts[status]:-none}" >> "$GITHUB_OUTPUT"
        exit "$status"

    - id: publish
      if: ${{ !cancelled() && steps.compare.outputs.report != '' }}
      shell: bash
      env:
        FIRMWARE: ${{ inputs.firmware }}
        REPORT: ${{ steps.compare.outputs.report }}
        NAME: ${{ inputs.name }}
        PULL_REQUEST: ${{ github.event.pull_request.number }}
        GH_TOKEN: ${{ inputs.token }}
      run: |
        "$GITHUB_ACTION_PATH/.ci/action/publish" "$FIRMWARE" "$REPORT" "$NAME" "$PULL_REQUEST"

    - if: ${{ !cancelled() && steps.compare.outputs.report != '' }}
      uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
      with:
        name: ${{ inputs.name }}
        path: ${{ steps.compare.outputs.report }}
        overwrite: true # a job that is run again
