"""Reading a model's words, as far as that is the same for every audit."""
