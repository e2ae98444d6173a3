"""The figure style and the building blocks that all pictures share."""
