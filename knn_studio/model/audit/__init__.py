"""What is wrong with a dataset: copies, leaks, wrong labels, outliers and blank images.

`docs/audit.md` explains the scores.
"""
