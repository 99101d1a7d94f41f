"""Writes datasets for the steps that make one: as packs, or in fairseq's layout. `output` is the way in."""
