"""The Audit view: duplicates, leaks, wrong labels and outliers, and what to do about them."""
