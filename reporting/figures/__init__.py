"""The figures of both papers, each drawn from a view of the published results."""
