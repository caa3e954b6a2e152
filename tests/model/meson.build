unit_tests += [
  'model/test_fit',
  'model/test_gpu',
  'model/test_hostlist',
  'model/test_job',
  'model/test_job_split',
  'model/test_request',
  'model/test_sample',
  'model/test_selector',
  'model/test_taint',
  'model/test_tres',
]
