"""What runs beside the person. Needs Python 3.11, and uses libraries freely."""
