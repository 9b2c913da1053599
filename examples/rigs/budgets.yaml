# A rig file with no boards, for the firmware's source: meshbench run --firmware . --config budgets.yaml
budgets:
  - metric: closed-loop/sensor-read/total
    of: p95
    at_most: 2s
  - metric: heap/*/internal-free
    at_least: 40kB
  - name: no-leak
    metric: closed-loop/*/heap-kept
    at_most: 0
