"""How files make up samples. This is the only layer that lists and opens input files, and decides what is passed over.

`tensors`, `classes`, `fairseq`, `coil`, `packed` and `index` are the layouts, and `layouts` tells them apart.
"""
