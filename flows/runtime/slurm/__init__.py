"""Compute a run's batches in SLURM jobs, which need only a disk that they share with it."""
