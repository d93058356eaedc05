"""Evaluation of classifiers: splits, trials, metrics and confidence intervals."""
