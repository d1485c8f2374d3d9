- id: programgen
  name: programgen
  description: Verifies the benchmark tasks that a commit changes, without Docker.
  # programgen must be on the PATH. Any other language would compile this repository.
  language: system
  entry: programgen verify --level=quality --files-of=.
  args: [--]
  # Links and submodules can change a task too.
  types: []
  # A commit that only deletes files gives a hook none.
  always_run: true
  require_serial: true
  stages: [pre-commit, pre-merge-commit, manual]
  minimum_pre_commit_version: 3.2.0
