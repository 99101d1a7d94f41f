"""Reading every byte of a dataset, and naming all that is wrong with it."""
