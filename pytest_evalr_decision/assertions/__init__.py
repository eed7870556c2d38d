"""What a test calls to pass or fail on a judgement."""
