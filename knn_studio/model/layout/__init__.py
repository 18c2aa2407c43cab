"""Places for vectors on a plane. `docs/map.md` explains the method."""
