"""Face recognisers: a stateless feature extractor followed by a scikit-learn classifier."""
