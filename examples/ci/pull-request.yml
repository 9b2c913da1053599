on: pull_request
permissions: {contents: read, pull-requests: write}
jobs:
  meshbench:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
      - uses: OWNER/meshbench@COMMIT
