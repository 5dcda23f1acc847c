"""The newest real agents as people run them, judged by their own screens."""
