"""Tagged texts for their readers: spreadsheets, flash cards and a reading copy."""
