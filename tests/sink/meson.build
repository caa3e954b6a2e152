unit_tests += [
  'sink/test_metrics',
  'sink/test_protobuf',
]
