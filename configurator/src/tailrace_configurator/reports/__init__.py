"""What run reports say, and what follows from them."""
