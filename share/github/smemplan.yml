# Checks every *.smem.json in a repository, and simulates the kernels that they name, on a runner
# with no GPU. It can also compare a build's kernels with a saved scan.
#
# Copy this file to .github/workflows/, and set these repository variables:
#   SMEMPLAN_GIT_URL     where to clone smemplan from
#   SMEMPLAN_REF         the commit or tag to build
#   SMEMPLAN_NVCC_FLAGS  what your kernels need to compile, such as "-Iinclude -std=c++17"
# Set SMEMPLAN_SARIF to true to upload the findings to code scanning as well.
# For the comparison, add the steps that build your code, and set two more:
#   SMEMPLAN_BINARY      the library, program or wheel that they build
#   SMEMPLAN_BASELINE    its committed scan, from `smemplan scan BINARY -o BASELINE.json`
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
      pull-requests: write # only for the comment
      security-events: write # only for the upload
    env:
      NVCC_FLAGS: ${{ vars.SMEMPLAN_NVCC_FLAGS }}
    steps:
      - uses: actions/checkout@v4

      - name: Install libraries
        run: |
          sudo apt-get update -q
          sudo apt-get install -qy libcjson-dev libiberty-dev libzstd-dev liblz4-dev libarchive-dev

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

      - name: Install nvcc
        run: |
          pip install -q --target "$RUNNER_TEMP/cuda" 'cuda-toolkit[nvcc,nvvm,crt,cudart,cccl]==13.0.*'
          echo "$RUNNER_TEMP/cuda/nvidia/cu13/bin" >> "$GITHUB_PATH"

      - name: Check the layouts, and simulate their kernels
        run: smemplan check . --simulate --nvcc-flags "$NVCC_FLAGS" -f github

      - name: Compare the kernels with their baseline
        id: scan
        if: ${{ !cancelled() && vars.SMEMPLAN_BINARY != '' }}
        env:
          BINARY: ${{ vars.SMEMPLAN_BINARY }}
          BASELINE: ${{ vars.SMEMPLAN_BASELINE }}
        run: smemplan scan "$BINARY" --baseline "$BASELINE" -f markdown -o smemplan.md

      # A pull request from a fork may not comment, but still gets the job's summary.
      - name: Show the comparison
        if: ${{ !cancelled() && steps.scan.outcome != 'skipped' && hashFiles('smemplan.md') != '' }}
        env:
          GH_TOKEN: ${{ github.token }}
          PULL: ${{ github.event.pull_request.head.repo.full_name == github.repository && github.event.number || '' }}
        run: |
          cat smemplan.md >> "$GITHUB_STEP_SUMMARY"
          [ -z "$PULL" ] || gh pr comment "$PULL" --body-file smemplan.md --edit-last --create-if-none

      # The last two steps feed code scanning. They run if the variable SMEMPLAN_SARIF is "true".
      - name: Write SARIF
        id: sarif
        if: ${{ !cancelled() && vars.SMEMPLAN_SARIF == 'true' }}
        run: smemplan check . --simulate --nvcc-flags "$NVCC_FLAGS" -f sarif -o smemplan.sarif || test -s smemplan.sarif

      - name: Upload SARIF
        if: ${{ !cancelled() && steps.sarif.outcome == 'success' }}
        uses: github/codeql-action/upload-sarif@v4
        with:
          sarif_file: smemplan.sarif
          category: smemplan
