"""The middle of the window: the picture, its EPIs and the focus slider."""
