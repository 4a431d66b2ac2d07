"""The docked panels. Each shows a part of the state, and holds the controls that set it."""
