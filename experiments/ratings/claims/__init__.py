"""What the report may say of each test of ratings, in words that a co-author can read."""
