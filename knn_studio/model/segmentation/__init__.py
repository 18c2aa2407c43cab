"""Split a picture's pixels by k-means. `docs/segment.md` explains the method."""
