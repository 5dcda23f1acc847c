"""Drawing, sound and speech, through whichever backend works."""
