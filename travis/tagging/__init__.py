"""Tag schemes: MWEs to tags and back."""
