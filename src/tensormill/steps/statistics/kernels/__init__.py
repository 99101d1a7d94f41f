"""The inner loops. The tests compare what they lead to with numpy.

Indices are unsigned wherever it matters, which spares numba's check for negative ones and lets loops vectorize.
"""
