# What find, tune, log and selftest print.
program_sources += files('findings.c', 'records.c', 'selftest_report.c')
