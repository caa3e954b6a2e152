unit_tests += [
  'lab/test_kubelet',
  'lab/test_life',
]
