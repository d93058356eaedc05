"""The benchmarks that `make bench` runs: against peer libraries, and at ten times ORL's size."""
