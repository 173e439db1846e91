configMapGenerator:
  - name: reports
    literals:
      - FORMAT=csv
