"""What "similar" means: the ways to turn images into vectors."""
