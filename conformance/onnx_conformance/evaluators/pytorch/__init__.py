"""PyTorch's kernels under the graph interpreter."""
