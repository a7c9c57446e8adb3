"""A regular package, so that no installed `tests` can shadow the helpers here."""
