"""Training and tuning every system."""
