"""People in a user's own cases and prompt, as the decision and text audits both have them."""
