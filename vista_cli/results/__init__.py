"""Writing and reading episode and run folders."""
