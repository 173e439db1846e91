namePrefix: nightly-
resources:
  - base
