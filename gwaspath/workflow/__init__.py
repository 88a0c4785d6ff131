"""Whole runs: plans, their steps, and Slurm."""
