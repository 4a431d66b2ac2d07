"""Controllers watch the state, have work done on other threads, and write the results back."""
