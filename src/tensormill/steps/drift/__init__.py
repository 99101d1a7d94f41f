"""Comparing statistics with a baseline, and failing when the data has drifted."""
