"""A small convolutional network. `recipe` and `architecture` import without Numba."""
