name: specroute guard
description: Fail a change that deletes, skips, weakens or games the tests. Check out with fetch-depth 0 first.
inputs:
  base:
    description: The commit or branch to compare with. By default, the pull request's base, or the commit before the push.
    default: ""
  working-directory:
    description: A folder of the repository to check.
    default: .
runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v5
      with:
        python-version: "3.12"
        update-environment: false
    - name: Install specroute
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      # -I keeps the checked-out project's modules off Python's path.
      run: |
        "$PYTHON" -I -m venv "$RUNNER_TEMP/specroute"
        "$PYTHON" -I -m pip --python "$RUNNER_TEMP/specroute" install --quiet "$GITHUB_ACTION_PATH"
    - name: Compare the tests with the base
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      # Values reach the shell as variables, so that no branch name or input can become a command.
      env:
        BASE: ${{ inputs.base || github.event.pull_request.base.sha || github.event.merge_group.base_sha }}
        BEFORE: ${{ !github.event.forced && github.event.before || '' }}
        DEFAULT_BRANCH: ${{ github.event.repository.default_branch }}
      run: |
        if [[ -z "$BASE" && "$BEFORE" == *[!0]* ]]; then BASE="$BEFORE"; fi
        PATH="$RUNNER_TEMP/specroute/bin:$RUNNER_TEMP/specroute/Scripts:$PATH"
        specroute guard --format github --base="${BASE:-origin/$DEFAULT_BRANCH}"
