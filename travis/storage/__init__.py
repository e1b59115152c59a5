"""The model folder, its record and card, and the Hub."""
