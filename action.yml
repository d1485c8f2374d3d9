name: programgen
description: Verifies the benchmark tasks that a pull request changes, and puts a summary on the job's page.
branding:
  icon: check-circle
  color: green

inputs:
  dataset:
    description: The folder of tasks, or one task.
    default: .
  changed-since:
    description: Verify only the tasks that differ from this commit. If it is empty, all tasks are verified.
    default: ${{ github.event.pull_request.base.sha || github.event.merge_group.base_sha }}
  level:
    description: layout, quality or full.
    default: full
  fail-fast:
    description: Whether to skip the containers of a task that fails on its files alone.
    default: "true"
  allow-unverified:
    description: Whether the step succeeds when a task is unverified and none has failed.
    default: "false"
  arguments:
    description: More arguments for `programgen verify`, one on each line.
    default: ""
  package:
    description: >-
      What pip installs, such as a version of programgen or a wheel. If it is empty, the programgen on the PATH is used,
      or else this action's source is compiled.
    default: ""

outputs:
  status:
    description: passed, failed or unverified. It is empty after a wrong call.
    value: ${{ steps.verify.outputs.status }}
  summary:
    description: The path of the summary, in Markdown.
    value: ${{ steps.verify.outputs.summary }}
  evidence:
    description: The path of the folder of evidence.
    value: ${{ steps.verify.outputs.evidence }}

# Inputs reach the scripts only as variables, so that no shell ever parses them.
runs:
  using: composite
  steps:
    - name: Install programgen
      shell: bash
      run: '"$GITHUB_ACTION_PATH/.github/action/install"'
      env:
        PACKAGE: ${{ inputs.package }}
    - name: Verify
      id: verify
      shell: bash
      run: '"$GITHUB_ACTION_PATH/.github/action/verify"'
      env:
        DATASET: ${{ inputs.dataset }}
        CHANGED_SINCE: ${{ inputs.changed-since }}
        LEVEL: ${{ inputs.level }}
        FAIL_FAST: ${{ inputs.fail-fast }}
        ALLOW_UNVERIFIED: ${{ inputs.allow-unverified }}
        ARGUMENTS: ${{ inputs.arguments }}
