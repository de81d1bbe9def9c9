"""The live view: a page that shows a running circuit, and the server behind it."""
