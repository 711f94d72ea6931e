# Copy to .github/workflows/mpikit.yaml.
name: MPIJobs
on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read
  security-events: write

jobs:
  lint:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: OWNER/mpikit@main
        with:
          sarif-file: mpikit.sarif
      # Optional: the step above already annotates the pull request.
      - uses: github/codeql-action/upload-sarif@v4
        if: ${{ !cancelled() && hashFiles('mpikit.sarif') != '' }}
        with:
          sarif_file: mpikit.sarif
          category: mpikit
