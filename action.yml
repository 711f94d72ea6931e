name: mpikit
description: Lint Kubeflow MPIJob manifests and annotate the lines at fault.
branding:
  icon: check-circle
  color: blue

inputs:
  paths:
    description: Files and folders to lint, one on each line.
    default: .
  policy:
    description: A policy file that the jobs must meet.
    default: ""
  sarif-file:
    description: Also write the findings to this file, for code scanning.
    default: ""
  args:
    description: More flags for `mpikit lint`, quoted as in a shell. Nothing in them is expanded.
    default: ""
  cache:
    description: >-
      Which runs keep lint's cache: `default-branch`, `always` or `never`. A pull request can
      write the cache that its own later runs read, so `always` trusts all who may open one.
    default: default-branch

runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v5
      with:
        python-version: "3.12"
        update-environment: false

    - name: Install mpikit
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        "$PYTHON" -m venv --without-pip "$RUNNER_TEMP/mpikit"
        "$PYTHON" -m pip --python "$RUNNER_TEMP/mpikit/bin/python" install \
          --quiet --disable-pip-version-check --no-compile "${GITHUB_ACTION_PATH}[cel]"

    - name: Keep the cache
      if: >-
        inputs.cache == 'always' || (inputs.cache == 'default-branch'
        && github.event_name == 'push'
        && github.ref == format('refs/heads/{0}', github.event.repository.default_branch))
      uses: actions/cache@v4
      with:
        path: ${{ runner.temp }}/mpikit-cache
        key: mpikit-${{ runner.os }}-${{ github.job }}-${{ github.sha }}
        restore-keys: mpikit-${{ runner.os }}-${{ github.job }}-

    # Inputs travel in the environment: pasted into the script, they would run as code.
    - name: Lint
      shell: bash
      env:
        PATHS: ${{ inputs.paths }}
        POLICY: ${{ inputs.policy }}
        SARIF_FILE: ${{ inputs.sarif-file }}
        ARGS: ${{ inputs.args }}
      run: |
        # Not the default: on a runner of your own, any earlier job may have written to its home.
        export MPIKIT_CACHE_DIR=$RUNNER_TEMP/mpikit-cache
        words=(--format github)
        if [[ -n $POLICY ]]; then words+=("--policy=$POLICY"); fi
        if [[ -n $SARIF_FILE ]]; then words+=("--output=sarif=$SARIF_FILE"); fi
        if [[ -n $ARGS ]]; then
          flags=$(xargs printf '%s\n' <<<"$ARGS")
          while IFS= read -r flag; do words+=("$flag"); done <<<"$flags"
        fi
        words+=(--)
        while read -r path; do
          if [[ -n $path ]]; then words+=("$path"); fi
        done <<<"$PATHS"
        "$RUNNER_TEMP/mpikit/bin/mpikit" lint "${words[@]}"
