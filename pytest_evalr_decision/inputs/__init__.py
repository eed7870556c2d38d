"""From what a test gives a judge to the text that the model reads."""
