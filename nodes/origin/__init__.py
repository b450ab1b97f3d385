"""The origin of movement: spectral clustering and Shapley values."""
