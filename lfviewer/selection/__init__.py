"""Making masks of the centre view: objects by a click, brush strokes, and their combinations."""
