"""The questions that knowledge answers, each written on the posterior's few operations."""
