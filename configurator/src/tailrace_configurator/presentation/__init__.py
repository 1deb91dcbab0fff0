"""Reports, tuning results and workloads as text and HTML."""
