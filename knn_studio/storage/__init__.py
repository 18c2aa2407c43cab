"""Images and datasets on disk. No Qt."""
