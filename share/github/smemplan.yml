# Checks every *.smem.json in a repository, on a runner with no GPU and no CUDA.
#
# Copy this file to .github/workflows/, and set two repository variables:
#   SMEMPLAN_GIT_URL   where to clone smemplan from
#   SMEMPLAN_REF       the commit or tag to build
name: smemplan

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-latest
    permissions:
      contents: read
      security-events: write # only for the upload
    steps:
      - uses: actions/checkout@v4

      - name: Install cJSON
        run: sudo apt-get update -q && sudo apt-get install -qy libcjson-dev

      # Outside the workspace, or the check would find smemplan's own examples.
      - name: Build smemplan
        env:
          SMEMPLAN_GIT_URL: ${{ vars.SMEMPLAN_GIT_URL }}
          SMEMPLAN_REF: ${{ vars.SMEMPLAN_REF }}
        run: |
          git clone -q "${SMEMPLAN_GIT_URL:?set this repository variable}" "$RUNNER_TEMP/smemplan"
          cd "$RUNNER_TEMP/smemplan"
          git checkout -q "${SMEMPLAN_REF:?set this repository variable}"
          make -s -j"$(nproc)" CUDA=0 PREFIX="$RUNNER_TEMP/tools" install
          echo "$RUNNER_TEMP/tools/bin" >> "$GITHUB_PATH"

      - name: Check the layouts
        run: smemplan check . -f github

      # The last two steps feed code scanning. They run if the variable SMEMPLAN_SARIF is "true".
      - name: Write SARIF
        id: sarif
        if: ${{ !cancelled() && vars.SMEMPLAN_SARIF == 'true' }}
        run: smemplan check . -f sarif -o smemplan.sarif || test -s smemplan.sarif

      - name: Upload SARIF
        if: ${{ !cancelled() && steps.sarif.outcome == 'success' }}
        uses: github/codeql-action/upload-sarif@v4
        with:
          sarif_file: smemplan.sarif
          category: smemplan
