"""From result tables and figures to one page."""
