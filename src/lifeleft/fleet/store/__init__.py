"""The store: all of its SQL, its formats and the migration between them."""
