"""One class a method, owning its state."""
