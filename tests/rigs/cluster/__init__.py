"""What a cluster has: sshd, further nodes, NFS, Slurm and containers."""
