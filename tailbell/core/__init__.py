"""What rings and how it reads. No files, network, processes or clock; runs on Python 3.6."""
