# What find, tune, log and selftest print.
program_sources += files('findings.c', 'private_names.c', 'record_json.c', 'record_text.c', 'selftest_report.c')
