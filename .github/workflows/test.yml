name: test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    strategy:
      matrix:
        python: ["3.11", "3.13"]
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
          cache: pip
          cache-dependency-path: requirements/dev.txt
      - id: seaweedfs
        name: Install SeaweedFS, the tests' S3 server
        uses: mamba-org/setup-micromamba@v3
        with:
          environment-name: s3
          create-args: seaweedfs
          condarc: "channels: [conda-forge]"
          init-shell: none
      - name: Put it on PATH
        env:
          PREFIX: ${{ steps.seaweedfs.outputs.environment-path }}
        run: sudo ln -s "$PREFIX/bin/weed" /usr/local/bin/weed && weed version
      - run: make lint
      - run: make test

  image:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: make install image
      - run: .venv/bin/pytest --quiet -m image
