"""Training the networks: generated examples, one loop, and a recipe for each network."""
