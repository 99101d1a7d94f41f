"""HDF5 files, and so NetCDF-4. Importing the reader imports h5py."""
