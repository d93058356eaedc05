"""The commands of `python -m facelib`: reproduce, lab and report."""
