"""Bayesian nonparametric population inference."""
