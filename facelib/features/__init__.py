"""Feature extractors: scikit-learn transformers of images."""
