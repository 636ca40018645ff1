"""The benchmarks, and the contract that they share."""
