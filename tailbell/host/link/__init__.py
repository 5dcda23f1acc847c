"""What a follower does for its listener, besides reading the journal."""
