"""The model of a site profile, its schema, and the differences between two."""
