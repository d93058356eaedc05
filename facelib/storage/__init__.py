"""The result store, through which facelib writes every file."""
