"""A user's image files: listing, labels, decoding, face detection and alignment."""
