"""`verify`, `snapshot` and `restore`: lost lines."""
