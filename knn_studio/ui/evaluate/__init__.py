"""The Evaluate view: the best k, and where the classifier fails."""
