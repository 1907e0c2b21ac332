"""What `precision` saves, and what it does to intervals and verdicts."""
