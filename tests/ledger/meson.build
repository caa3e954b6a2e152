unit_tests += [
  'ledger/test_jobs',
  'ledger/test_launches',
  'ledger/test_migration',
  'ledger/test_postgresql',
  'ledger/test_rollup',
  'ledger/test_sharing',
  'ledger/test_volumes',
  'ledger/test_writer',
]
