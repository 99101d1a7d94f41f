"""Runs a pipeline on this machine with kfp.local, in subprocesses or in containers."""
