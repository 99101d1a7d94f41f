"""Compiling pipelines for a cluster, tensormill's or your own."""

from tensormill.deploy.cluster import Cluster
from tensormill.deploy.compiler import compile_pipeline

__all__ = ["Cluster", "compile_pipeline"]
