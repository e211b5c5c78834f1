"""Honest comparison of models: splits, runs, metrics, grid search and ablation."""
