"""The official PARSEME measures, breakdowns and significance."""
