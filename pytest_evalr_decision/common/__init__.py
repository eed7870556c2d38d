"""What every other folder uses: errors, text, files, and the types of the records."""
