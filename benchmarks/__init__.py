"""Speeds as ratios to a peer in the same run. `make bench`, or `make bench ONLY="kernels service"`."""
