"""A local page for watching and searching scored drives."""
