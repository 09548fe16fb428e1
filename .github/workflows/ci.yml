name: CI

on:
  push:
  pull_request:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  linux:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - name: Allow the namespaces that keep tests off the network
        run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - run: bash .ci/run

  tests:
    strategy:
      fail-fast: false
      matrix:
        os: [macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - if: runner.os == 'macOS'
        run: sh scripts/test
      - if: runner.os == 'Windows'
        run: python -m pip install -c constraints.txt -e '.[dev]' && python -m pytest

  bundle:
    strategy:
      fail-fast: false
      matrix:
        os: [macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - name: Build
        run: python installer/install.py
      - run: python -m pip install -c constraints.txt -e '.[dev]'
      - name: Run the frozen app and usagectl
        run: |
          if [ "$RUNNER_OS" = macOS ]; then export AIUSAGEBAR_TEST_DIST=~/Library/Caches/AIUsageBar/dist; fi
          python -m pytest -ra --basetemp "$RUNNER_TEMP/shipped" tests/install/shipped/check_programs.py

      # The runner is thrown away afterwards, so these use its real login items.
      - name: Install, install again and uninstall, with the real launchd
        if: runner.os == 'macOS'
        run: |
          job="gui/$(id -u)/io.github.aiusagebar"
          for flag in --register --install --launch; do
            python installer/install.py "$flag"
            sleep 15
            launchctl print "$job" | grep 'state = running'
          done
          codesign --verify --deep --strict /Applications/AIUsageBar.app
          screencapture -x "$RUNNER_TEMP/shipped/menu-bar.png" || true
          /Applications/AIUsageBar.app/Contents/MacOS/AIUsageBar --quit
          sleep 15
          launchctl print "$job" | grep 'state = not running'
          python installer/install.py --uninstall
          if launchctl print "$job" || [ -e /Applications/AIUsageBar.app ]; then exit 1; fi
      - name: Install, install again and uninstall, with the real Run key
        if: runner.os == 'Windows'
        env:
          MSYS_NO_PATHCONV: "1"
        run: |
          key='HKCU\Software\Microsoft\Windows\CurrentVersion\Run'
          for flag in --register --install --launch; do
            python installer/install.py "$flag"
            reg query "$key" /v AIUsageBar
            tasklist | grep AIUsageBar.exe
          done
          python installer/install.py --uninstall
          if reg query "$key" /v AIUsageBar || [ -e "$LOCALAPPDATA/Programs/AIUsageBar" ]; then exit 1; fi

      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: screenshots-${{ runner.os }}
          path: |
            ${{ runner.temp }}/shipped/*.png
            ${{ runner.temp }}/shipped/**/shots/*.png
