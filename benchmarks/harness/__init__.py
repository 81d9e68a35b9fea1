"""What the benchmarks share: arguments, data, a cache of results, baselines, timing and tables."""
