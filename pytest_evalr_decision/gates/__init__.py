"""Whether judged rows meet what a gate requires, and the words for it when they do not."""
