"""Whole jobs that join storage and model, for the window and the command line alike."""
