"""The prompts, the replies and their measures, for one person."""
