# A GitHub Actions workflow: it runs one goal within a budget, and opens a pull request with the receipt.
# Copy it to .github/workflows/, and set the variable DONEWHEN_SOURCE to where pip can install donewhen from.
#
# WARNING: the agent and the checks run the branch's code with the API key in reach, and the agent obeys
# text that it finds there. Run this only on branches whose authors you would give that key. Never start it
# from pull_request_target, or from an issue or a comment. Use a key with a spending limit of its own.
name: Goal

on:
  workflow_dispatch:
    inputs:
      condition:
        description: When is the job done?
        required: true

permissions: {}

jobs:
  work:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - name: Install
        env:
          SOURCE: ${{ vars.DONEWHEN_SOURCE }}
        run: pipx install "$SOURCE" && npm install --global @anthropic-ai/claude-code
      - name: Run the goal
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
          CONDITION: ${{ inputs.condition }} # through a variable, so that no shell reads it
        run: |
          printf %s "$CONDITION" | donewhen run --file - --check "make test" --protect "tests/**" \
            --budget-usd 5 --time 45m -- --permission-mode acceptEdits --allowedTools Bash
      - name: Keep the receipt and the work
        if: ${{ !cancelled() }}
        run: |
          mkdir "$RUNNER_TEMP/goal"
          donewhen receipt | tee "$RUNNER_TEMP/goal/receipt.md" >>"$GITHUB_STEP_SUMMARY"
          git add --all
          git diff --cached --binary "$GITHUB_SHA" >"$RUNNER_TEMP/goal/work.patch"
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: goal
          path: ${{ runner.temp }}/goal

  # Only if the goal was Achieved, and on another machine, so that the agent never meets a token that writes.
  propose:
    needs: work
    runs-on: ubuntu-latest
    permissions:
      contents: write
      pull-requests: write
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          name: goal
          path: ${{ runner.temp }}/goal
      - name: Open a pull request
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          git switch --create "goal/$GITHUB_RUN_ID"
          git apply --index "$RUNNER_TEMP/goal/work.patch"
          git -c user.name=donewhen -c user.email=donewhen@users.noreply.github.com commit --message "Meet the goal"
          git push origin HEAD
          gh pr create --base "$GITHUB_REF_NAME" --head "goal/$GITHUB_RUN_ID" --title "Goal of run $GITHUB_RUN_ID" \
            --body-file "$RUNNER_TEMP/goal/receipt.md"
