"""The Patches view: classify by letting every position of a sliding window vote."""
