"""What any audit's results are shown with: words, tables, plots and the page."""
