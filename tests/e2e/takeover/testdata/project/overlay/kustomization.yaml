namePrefix: overlaid-
labels:
  - pairs: [[.Labels]]
configMapGenerator:
  - name: settings
    literals: [colour=blue]
