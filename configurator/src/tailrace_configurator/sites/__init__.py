"""Where site profiles are found, and how they are made and published."""
