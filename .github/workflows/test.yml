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
      - name: Install SeaweedFS, the tests' S3 server
        run: |
          "$CONDA/bin/conda" create --yes --prefix "$RUNNER_TEMP/s3" --override-channels --channel conda-forge seaweedfs
          sudo ln -s "$RUNNER_TEMP/s3/bin/weed" /usr/local/bin/weed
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
