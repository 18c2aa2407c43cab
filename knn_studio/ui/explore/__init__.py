"""The Explore view: browse a dataset, and see an image's neighbors vote."""
