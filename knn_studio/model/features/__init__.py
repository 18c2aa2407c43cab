"""From pixels to vectors: color counts, edge directions, and the graphs of two networks."""
