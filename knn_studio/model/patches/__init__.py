"""Classify an image by letting every position of a sliding window vote."""
