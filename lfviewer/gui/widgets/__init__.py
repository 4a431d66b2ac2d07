"""Controls that know nothing of light fields. Each shows and sets a `Binding`."""
