"""The Segment view: a picture's pixels split by k-means."""
