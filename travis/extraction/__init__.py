"""Tagged texts as tables for a spreadsheet: a concordance, and the expression types."""
