"""Arrays in, arrays out. No Qt and no files."""
