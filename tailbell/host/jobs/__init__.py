"""Slurm jobs, followed from their submission to their end."""
