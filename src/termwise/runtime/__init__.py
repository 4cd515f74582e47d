"""What a fit runs on: its budget, threads or cluster, and checkpoint."""
