"""Cross-checks, benchmark suites, campaigns, scoring and reports."""
